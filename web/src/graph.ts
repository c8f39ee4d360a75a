// Records a function's calls as a graph.

import type { Engine } from './engine.js';
import { refuse, shown } from './error.js';
import { checked } from './host.js';
import type { Id, Made } from './native.js';
import { mapTensors, scoped, tensorsIn } from './scope.js';
import { Tensor } from './tensor.js';

/** The recordings stay until `dispose`. */
export type Graph<Arguments extends unknown[], Result> = ((...given: Arguments) => Result) &
  Disposable & { dispose(): void };

interface Recording<Result> {
  id: Id;
  /** With the disposed stand-ins, whose places the results take. */
  outline: Result;
}

/** Past this many for one function, the one used longest ago is dropped. */
const MOST_RECORDINGS = 32;

function idsIn(engine: Engine, value: unknown, what: string): Id[] {
  return tensorsIn(value).map((tensor, i) => Tensor.idOf(tensor, engine, `graph: ${what} ${i}`));
}

function filled<T>(engine: Engine, outline: T, made: Made[]): T {
  let next = 0;
  return mapTensors(outline, () => new Tensor(engine, made[next++] as Made));
}

/** Equal for arguments that can share a recording. */
function signatureOf(value: unknown): string {
  if (value instanceof Tensor) return `${value.dtype}<${value.shape.join()}>`;
  if (Array.isArray(value)) return `[${value.map(signatureOf).join()}]`;
  if (value !== Object(value)) return Object.is(value, -0) ? '-0' : typeof value + shown(value);
  if (Object.getPrototypeOf(value) === Object.prototype) {
    return `{${signatureOf(Object.entries(value as object))}}`;
  }
  refuse(`graph: an argument is ${shown(value)}; expected tensors, numbers and strings`);
}

function record<A extends unknown[], R>(engine: Engine, work: (...given: A) => R, given: A) {
  let outline!: R;
  let failure: { error: unknown } | undefined;
  function body(standIns: Made[]): Id[] {
    // An exception must not pass through the WebAssembly.
    try {
      outline = work(...filled(engine, given, standIns));
      return idsIn(engine, outline, 'result');
    } catch (error) {
      failure = { error };
      return [];
    }
  }
  const examples = idsIn(engine, given, 'input');
  engine.recording = true;
  try {
    const id = checked(scoped(engine, () => engine.library.record(examples, body)));
    if (!failure) return { id, outline };
    engine.library.releaseGraph(id);
    throw failure.error;
  } finally {
    engine.recording = false;
  }
}

export function graphOf<A extends unknown[], R>(
  engine: Engine,
  work: (...given: A) => R,
): Graph<A, R> {
  const recordings = new Map<string, Recording<R>>();

  function keepLatest(count: number): void {
    for (const [signature, { id }] of recordings) {
      if (recordings.size <= count) return;
      recordings.delete(signature);
      if (!engine.closed) engine.library.releaseGraph(id);
    }
  }

  function replay(...given: A): R {
    engine.backend.check();
    const inputs = idsIn(engine, given, 'input');
    if (engine.recording || inputs.length === 0) return work(...given);
    const signature = signatureOf(given);
    const recording = recordings.get(signature) ?? record(engine, work, given);
    recordings.delete(signature);
    recordings.set(signature, recording);
    keepLatest(MOST_RECORDINGS);
    return filled(engine, recording.outline, checked(engine.library.replay(recording.id, inputs)));
  }

  const dispose = (): void => keepLatest(0);
  return Object.assign(replay, { dispose, [Symbol.dispose]: dispose });
}
