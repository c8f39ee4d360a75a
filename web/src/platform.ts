// What `#platform` is everywhere but in Node.

import { WgkError } from './error.js';
import type { Native } from './native.js';
import start from './wasm/browser.js';

export { browser as implementation } from './browser.js';

export const loadNative = (): Promise<Native> => start({ WgkError });
