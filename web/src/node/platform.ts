// What `#platform` is in Node.

import type { Native } from '../native.js';
import start from '../wasm/node.js';
import { dawn } from './dawn.js';
import { nodeSettings } from './settings.js';

export { openLocation } from './files.js';

export const implementation = dawn();

export const loadNative = (): Promise<Native> => start(nodeSettings());
