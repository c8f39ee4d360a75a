import { createReadStream } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

import { fetched } from '../fetching.js';
import type { Opened } from '../sources.js';

const CHUNK_BYTES = 2 ** 22;

async function* chunksIn(path: string): AsyncGenerator<Uint8Array> {
  yield* createReadStream(path, { highWaterMark: CHUNK_BYTES });
}

/** A link may lead into the model's folder, or into that of the file which the model links to. */
async function pathBeside(model: string, steps: string[]): Promise<string> {
  const folders = [await realpath(dirname(model)), dirname(await realpath(model))];
  const path = await realpath(join(dirname(model), ...steps));
  if (folders.some((folder) => path.startsWith(join(folder, sep)))) return path;
  throw new Error("it lies outside the model's folder");
}

async function openFile(path: string): Promise<Opened> {
  const status = await stat(path);
  if (status.isDirectory()) throw new Error('it is a folder');
  return {
    contents: chunksIn(path),
    size: status.size,
    beside: async (steps) => openFile(await pathBeside(path, steps)),
  };
}

/** A URL or a path. */
export function openLocation(location: URL | string, signal?: AbortSignal): Promise<Opened> {
  const text = location.toString();
  if (/^(https?|blob|data):/i.test(text)) return fetched(text, signal);
  return openFile(/^file:/i.test(text) ? fileURLToPath(text) : text);
}
