import type { Engine } from './engine.js';
import { refuse, shown, WgkError } from './error.js';
import { Generator, type GeneratorOptions } from './generator.js';
import { checked } from './host.js';
import type { Bytes, Source } from './loading.js';
import type { Id, Loaded, Made, Port } from './native.js';
import { Tensor } from './tensor.js';
import { bytesOf } from './values.js';

export interface ModelOptions {
  /** The contents of the model's external data files, by the names that it has for them. */
  externalData?: Record<string, Bytes>;
}

export interface StreamOptions {
  externalData?: Record<string, Source>;
  signal?: AbortSignal;
}

export interface RunOptions {
  /** The outputs to compute. All, if it is left out. */
  outputs?: readonly string[];
  /** Your own tensors for some of them, with their dtypes and shapes. One may also be an input. */
  out?: Record<string, Tensor>;
}

type Tensors = Record<string, Tensor>;

/** How long a loop may keep the thread before it lets other work in. */
const SLICE_MILLISECONDS = 20;

/** Ports have always compared equal to their name, dtype and shape. */
const published = (port: Port): Port =>
  Object.defineProperty(port, 'sizeNames', { enumerable: false });

/** An ONNX model with its weights on a Device. They stay until `dispose`. */
export class Model implements Disposable {
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  readonly #engine: Engine;
  #id?: Id;

  /** @internal */
  constructor(engine: Engine, loaded: Loaded) {
    this.inputs = loaded.inputs.map(published);
    this.outputs = loaded.outputs.map(published);
    this.#engine = engine;
    this.#id = loaded.id;
  }

  /** Enqueues the model, and gives new tensors. If a size or a condition depends on data, use `runAsync`. */
  run(inputs: Tensors = {}, options: RunOptions = {}): Tensors {
    const { library } = this.#engine;
    const run = this.#start(inputs, options);
    try {
      for (;;) {
        const { finished, tensors } = checked(library.advanceRun(run, []));
        if (finished) return this.#named(tensors, options);
        if (tensors.length === 0) continue;
        this.#release(tensors);
        const why = 'a size or a condition in this model depends on values on the GPU';
        throw new WgkError('unsupported', `${why}, which run cannot wait for; use runAsync`);
      }
    } finally {
      library.endRun(run);
    }
  }

  /** Like `run`, for any model. It resolves when all is enqueued, and `signal` can end a loop. */
  async runAsync(
    inputs: Tensors = {},
    options: RunOptions & { signal?: AbortSignal } = {},
  ): Promise<Tensors> {
    const engine = this.#engine;
    const run = this.#start(inputs, options);
    try {
      let read: ArrayBuffer[] = [];
      for (let rested = performance.now(); ;) {
        options.signal?.throwIfAborted();
        const bytes = read.map((buffer) => new Uint8Array(buffer));
        const { finished, tensors } = checked(engine.library.advanceRun(run, bytes));
        if (finished) return this.#named(tensors, options);
        const reading = Promise.all(tensors.map((each) => engine.read(each.id, bytesOf(each))));
        this.#release(tensors);
        read = await reading;
        if (performance.now() - rested < SLICE_MILLISECONDS) continue;
        await engine.afterFaults(() => engine.backend.wait());
        await new Promise((resolve) => setTimeout(resolve));
        rested = performance.now();
      }
    } finally {
      if (!engine.closed) engine.library.endRun(run);
    }
  }

  /** A new conversation with this model, which must be a decoder. It outlives the Model. */
  generator(options: GeneratorOptions = {}): Generator {
    return new Generator(this.#engine, this.#id ?? refuse('this Model is disposed'), options);
  }

  dispose(): void {
    if (this.#id !== undefined && !this.#engine.closed) this.#engine.library.releaseModel(this.#id);
    this.#id = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #start(inputs: Tensors, { outputs, out = {} }: RunOptions): Id {
    const engine = this.#engine;
    engine.backend.check();
    const names: unknown = outputs ?? [''];
    if (!Array.isArray(names) || !names.length || names.some((name) => typeof name !== 'string')) {
      refuse(`outputs is ${shown(outputs)}; expected a list of one or more names`);
    }
    const ids = (tensors: Tensors, what: string): [string, Id][] =>
      Object.entries(tensors).map(([name, tensor]) => [
        name,
        Tensor.idOf(tensor, engine, `${what} "${name}"`),
      ]);
    const model = this.#id ?? refuse('this Model is disposed');
    return checked(
      engine.library.startRun(model, ids(inputs, 'input'), outputs ?? [], ids(out, 'out')),
    );
  }

  #named(made: Made[], { outputs, out = {} }: RunOptions): Tensors {
    const results = new Map(Object.entries(out));
    const names = outputs ?? this.outputs.map(({ name }) => name);
    made.forEach((output, i) => {
      const name = names[i] ?? '';
      if (results.has(name)) this.#release([output]);
      else results.set(name, new Tensor(this.#engine, output));
    });
    return Object.fromEntries(names.map((name) => [name, results.get(name)])) as Tensors;
  }

  #release(tensors: Made[]): void {
    for (const { id } of tensors) this.#engine.library.release(id);
  }
}
