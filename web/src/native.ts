// The library's WebAssembly module: web/binding.

import type { Description } from './adapters.js';
import type { Handle } from './backend.js';
import type { WgkError } from './error.js';
import type { Host } from './host.js';
import type { DType, HostArray, Shape, TensorType } from './values.js';

export type Id = number;
export type Made = TensorType & { id: Id };
export type Entries = [name: string, value: unknown][];
type Named = [name: string, tensor: Id][];
type Outcome<T = undefined> = T | WgkError;

export interface Operator {
  name: string;
  method: string;
  inputs: { name: string; kind: 'required' | 'optional' | 'variadic' | 'attribute' }[];
  attributes: {
    name: string;
    /** In TypeScript. */
    type: string;
    required: boolean;
    fallback?: string;
  }[];
  dtypes: string[];
  givesList: boolean;
}

export interface MemoryUse {
  /** In tensors. */
  liveBytes: number;
  /** Freed, and kept for reuse. */
  pooledBytes: number;
  peakBytes: number;
}

/** An input or an output, as a model declares it. */
export interface Port {
  readonly name: string;
  readonly dtype: DType;
  /** With -1 for a size that may vary. Missing where even the rank is left open. */
  readonly shape?: Shape;
  /** For each axis, the model's name for its size, such as "batch_size", or null. */
  readonly sizeNames: readonly (string | null)[];
}

export interface Loaded {
  id: Id;
  inputs: Port[];
  outputs: Port[];
}

/** Bytes that a model needs. `file` is missing for those in the model's own. */
export interface Piece {
  file?: string;
  offset: number;
  length: number;
  onHost: boolean;
}

export interface Loading {
  feed(bytes: Uint8Array): Outcome<{ taken: number; payload: number }>;
  pass(): Outcome;
  finish(): Outcome<Piece[]>;
  provide(piece: Piece, contents: Uint8Array | Id): Outcome;
  build(): Outcome<Loaded>;
  delete(): void;
}

/** Hears of the steps of a run, a block at a time: first their timing, and then their names. */
export interface Profiler {
  /** Gives how often to repeat the step under a timer. */
  nextStep(): number;
  name(node: string, op: string): void;
}

export interface Library {
  features(): Outcome<string[]>;
  upload(array: HostArray): Outcome<Made>;
  adopt(): Outcome<Handle>;
  wrap(type: TensorType, buffer: Handle): Outcome<Made>;
  bufferOf(tensor: Id, exposed: boolean): Outcome<Handle>;
  release(tensor: Id): Outcome;
  call(op: string, inputs: Id[], attributes: Entries, outputs: Id[]): Outcome<Made[]>;
  prepare(op: string, inputs: (TensorType | null)[], attributes: Entries): Outcome;
  reserve(bytes: number): Outcome<Id>;
  startRun(
    model: Id,
    inputs: Named,
    outputs: readonly string[],
    out: Named,
    profiler?: Profiler,
  ): Outcome<Id>;
  advanceRun(run: Id, read: Uint8Array[]): Outcome<{ finished: boolean; tensors: Made[] }>;
  endRun(run: Id): Outcome;
  releaseModel(model: Id): Outcome;
  record(examples: Id[], body: (standIns: Made[]) => Id[]): Outcome<Id>;
  replay(graph: Id, inputs: Id[]): Outcome<Made[]>;
  releaseGraph(graph: Id): Outcome;
  openGenerator(model: Id, context?: number): Outcome<Id>;
  closeGenerator(generator: Id): Outcome;
  conversation(generator: Id): Outcome<{ tokens: number[]; context: number }>;
  startReply(generator: Id, prompt: number[], sampling: object): Outcome;
  advanceReply(generator: Id, read?: HostArray): Outcome<number | Made | null | undefined>;
  rewind(generator: Id, length: number): Outcome;
  submit(): Outcome;
  handOverFaults(read: (buffer: Handle, bytes: number) => void): Outcome;
  raiseFaults(record: Uint8Array): Outcome;
  memory(): Outcome<MemoryUse>;
  trim(): Outcome;
  delete(): void;
}

export interface Native {
  operators(): Operator[];
  matrixTrial(device: Description): string;
  Library: new (host: Host, device: Description, matricesCompile: boolean) => Library;
  Loading: new (library: Library) => Loading;
}
