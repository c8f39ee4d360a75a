import { square } from './square.ts';

square().then((text) => postMessage(text));
