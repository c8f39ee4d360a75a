import type { Engine } from './engine.js';
import { refuse, shown } from './error.js';
import { checked } from './host.js';
import type { Id, Port } from './native.js';
import { Tensor } from './tensor.js';

export type Bytes = ArrayBuffer | ArrayBufferView;

export interface ModelOptions {
  /** The contents of the model's external data files, by the names that it has for them. */
  externalData?: Record<string, Bytes>;
}

function viewOf(what: string, bytes: Bytes): Uint8Array {
  if (bytes instanceof ArrayBuffer) return new Uint8Array(bytes);
  if (!ArrayBuffer.isView(bytes)) {
    refuse(`load: ${what} is ${shown(bytes)}; expected an ArrayBuffer or a Uint8Array`);
  }
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** An ONNX model with its weights on a Device. They stay until `dispose`. */
export class Model implements Disposable {
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  readonly #engine: Engine;
  #id?: Id;

  /** @internal */
  constructor(engine: Engine, bytes: Bytes, { externalData = {} }: ModelOptions = {}) {
    const data = Object.entries(externalData).map(([name, contents]): [string, Uint8Array] => [
      name,
      viewOf(name, contents),
    ]);
    const loaded = checked(engine.library.loadModel(viewOf('the model', bytes), data));
    this.inputs = loaded.inputs;
    this.outputs = loaded.outputs;
    this.#engine = engine;
    this.#id = loaded.id;
  }

  /** Enqueues the model, and gives new tensors. The first run with new shapes also plans for them. */
  run(inputs: Record<string, Tensor> = {}): Record<string, Tensor> {
    const engine = this.#engine;
    const ids = Object.entries(inputs).map(([name, tensor]): [string, Id] => [
      name,
      Tensor.idOf(tensor, engine, `input "${name}"`),
    ]);
    const made = checked(
      engine.library.runModel(this.#id ?? refuse('this Model is disposed'), ids),
    );
    return Object.fromEntries(
      made.map((output, i) => [this.outputs[i]?.name ?? i, new Tensor(engine, output)]),
    );
  }

  dispose(): void {
    if (this.#id !== undefined && !this.#engine.closed) this.#engine.library.releaseModel(this.#id);
    this.#id = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
