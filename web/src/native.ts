// The library's WebAssembly module: web/binding.

import type { Description } from './adapters.js';
import type { Handle } from './backend.js';
import type { WgkError } from './error.js';
import type { Host } from './host.js';
import type { DType, HostArray, Shape, TensorType } from './values.js';

export type Id = number;
export type Made = TensorType & { id: Id };
export type Entries = [name: string, value: unknown][];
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
}

export interface Loaded {
  id: Id;
  inputs: Port[];
  outputs: Port[];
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
  loadModel(bytes: Uint8Array, data: [name: string, bytes: Uint8Array][]): Outcome<Loaded>;
  runModel(model: Id, inputs: [name: string, tensor: Id][]): Outcome<Made[]>;
  releaseModel(model: Id): Outcome;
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
}
