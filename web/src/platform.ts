// What `#platform` is everywhere but in Node.

import { WgkError } from './error.js';
import { unpack } from './lzma.js';
import type { Native } from './native.js';
import start from './wasm/browser.js';

export { browser as implementation } from './browser.js';
export { fetched as openLocation } from './fetching.js';

export async function loadNative(): Promise<Native> {
  const response = await fetch(new URL('./wasm/browser.wasm.lzma', import.meta.url));
  if (!response.ok) throw new Error(`${response.url} gives HTTP status ${response.status}`);
  return start({ WgkError, wasmBinary: unpack(await response.arrayBuffer()) });
}
