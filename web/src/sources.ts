// Where a model's files come from.

import { openLocation } from '#platform';

import { messageOf, refuse, shown, WgkError } from './error.js';
import { answered } from './fetching.js';

export type Bytes = ArrayBuffer | ArrayBufferView;
/** A file's contents, at hand or still to come. Node's file streams are async iterables. */
export type Contents = Bytes | Blob | Response | ReadableStream<Bytes> | AsyncIterable<Bytes>;
/** Those, or a URL, or in Node a path. */
export type Source = Contents | URL | string;

export interface Opened {
  contents: Contents;
  /** Where it is known. */
  size?: number;
  /** Opens a file in the same folder or below. `steps` are the parts of its relative path. */
  beside?: (steps: string[]) => Promise<Opened>;
}

export const isBytes = (source: unknown): source is Bytes =>
  source instanceof ArrayBuffer || ArrayBuffer.isView(source);

export async function opened(what: string, source: Source, signal?: AbortSignal): Promise<Opened> {
  if (typeof source === 'string' || source instanceof URL) {
    return reaching(`${what} (${source.toString()})`, () => openLocation(source, signal), signal);
  }
  if (source instanceof Response) return reaching(what, () => answered(source, source.url, signal));
  const size = isBytes(source)
    ? source.byteLength
    : source instanceof Blob
      ? source.size
      : undefined;
  return { contents: source, size };
}

/** Says which file a failure of the network or the disk was about. */
export async function reaching<T>(
  what: string,
  work: () => T | Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof WgkError) throw error;
    refuse(`load: ${what} could not be read: ${messageOf(error)}`);
  }
}

/** The parts of an external file's name, which must stay in the model's folder. */
export function stepsOf(what: string, name: string): string[] {
  const steps = name.split(/[/\\]/);
  if (steps[0] === '' || steps.includes('..'))
    refuse(`${what}: it lies outside the model's folder`);
  return steps;
}

function unlessAborted<T>(promise: Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason as Error);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    void promise.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}

interface Chunks {
  next(): Promise<{ done?: false; value: Bytes } | { done: true }>;
  return?(): unknown;
}

function iteratorOf(what: string, contents: Contents): Chunks {
  if (contents instanceof Blob) return iteratorOf(what, contents.stream());
  if (contents instanceof ReadableStream) {
    // Safari cannot iterate over a stream.
    const reader = contents.getReader();
    return { next: () => reader.read(), return: () => reader.cancel() };
  }
  if (Symbol.asyncIterator in Object(contents)) {
    return (contents as AsyncIterable<Bytes>)[Symbol.asyncIterator]();
  }
  const expected = 'a URL, a path, bytes, a Blob, a Response or a stream';
  refuse(`load: ${what} is ${shown(contents)}; expected ${expected}`);
}

/** `signal` ends it even while the source is silent. */
export async function* chunksOf(
  what: string,
  contents: Contents,
  signal?: AbortSignal,
): AsyncGenerator<Bytes, void> {
  if (isBytes(contents)) {
    yield contents;
    return;
  }
  const chunks = iteratorOf(what, contents);
  try {
    for (;;) {
      const next = await unlessAborted(chunks.next(), signal);
      if (next.done) return;
      yield next.value;
    }
  } finally {
    void Promise.allSettled([chunks.return?.()]);
  }
}
