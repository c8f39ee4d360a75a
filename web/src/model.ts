import type { Input } from './arguments.js';
import type { Engine } from './engine.js';
import { refuse, shown, WgkError } from './error.js';
import { onesFor } from './examples.js';
import { Generator, type GeneratorOptions } from './generator.js';
import { warnOfUnknown } from './hints.js';
import { checked } from './host.js';
import { flattened, isNested, likelyDtype, packed } from './lists.js';
import type { Id, Loaded, Made, Port, Profiler } from './native.js';
import { Pace } from './pace.js';
import { profile, type NodeTime } from './profile.js';
import { scoped } from './scope.js';
import type { Bytes } from './sources.js';
import { Tensor } from './tensor.js';
import { bytesOf, type Shape } from './values.js';

export interface ModelOptions {
  /** The contents of the model's external data files, by the names that it has for them. */
  externalData?: Record<string, Bytes>;
}

export interface RunOptions {
  /** The outputs to compute. All, if it is left out. */
  outputs?: readonly string[];
  /** Your own tensors for some of them, with their dtypes and shapes. One may also be an input. */
  out?: Record<string, Tensor>;
}

type Tensors = Record<string, Tensor>;
/** Plain numbers take the dtype that the model declares. */
type Inputs = Record<string, Input>;
type Cancellable = { signal?: AbortSignal };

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
  run(inputs: Inputs = {}, options: RunOptions = {}): Tensors {
    warnOfUnknown('run', options, ['outputs', 'out']);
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
  async runAsync(inputs: Inputs = {}, options: RunOptions & Cancellable = {}): Promise<Tensors> {
    warnOfUnknown('runAsync', options, ['outputs', 'out', 'signal']);
    return this.#named(await this.#drive(this.#start(inputs, options), options), options);
  }

  /**
   * Compiles ahead by running the model once. `inputs` has a shape, to be filled with ones, or an
   * example for any of them. Another's free size is that of the same name in one given, or else 1.
   */
  async warm(inputs: Record<string, Shape | Tensor> = {}): Promise<void> {
    await this.#withExamples(inputs, (examples) => this.#runForNothing(examples, {}));
  }

  /** Runs the model node by node, on inputs like those of `warm`. A loop's nodes have their sums. */
  async profile(
    inputs: Record<string, Shape | Tensor> = {},
    options: Cancellable = {},
  ): Promise<NodeTime[]> {
    warnOfUnknown('profile', options, ['signal']);
    return this.#withExamples(inputs, (examples) =>
      profile(this.#engine, (profiler) => this.#runForNothing(examples, options, profiler)),
    );
  }

  /** A new conversation with this model, which must be a decoder. It outlives the Model. */
  generator(options: GeneratorOptions = {}): Generator {
    warnOfUnknown('generator', options, ['context']);
    return new Generator(this.#engine, this.#id ?? refuse('this Model is disposed'), options);
  }

  dispose(): void {
    if (this.#id !== undefined && !this.#engine.closed) this.#engine.library.releaseModel(this.#id);
    this.#id = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #start(inputs: Inputs, { outputs, out = {} }: RunOptions, profiler?: Profiler): Id {
    const engine = this.#engine;
    engine.backend.check();
    if (engine.recording) refuse('a graph cannot record the run of a model');
    const names: unknown = outputs ?? [''];
    if (!Array.isArray(names) || !names.length || names.some((name) => typeof name !== 'string')) {
      refuse(`outputs is ${shown(outputs)}; expected a list of one or more names`);
    }
    const model = this.#id ?? refuse('this Model is disposed');
    return scoped(engine, () => {
      const given = Object.entries(inputs).map(([name, input]): [string, Id] => [
        name,
        Tensor.idOf(
          isNested(input) ? this.#uploaded(name, input) : input,
          engine,
          `input "${name}"`,
        ),
      ]);
      const targets = Object.entries(out).map(([name, tensor]): [string, Id] => [
        name,
        Tensor.idOf(tensor, engine, `out "${name}"`),
      ]);
      return checked(engine.library.startRun(model, given, outputs ?? [], targets, profiler));
    });
  }

  #uploaded(name: string, numbers: Input): Tensor {
    const where = `input "${name}"`;
    const flat = flattened(where, numbers);
    const dtype = this.inputs.find((port) => port.name === name)?.dtype ?? likelyDtype(flat);
    return Tensor.upload(this.#engine, packed(where, flat, dtype));
  }

  /** Takes a run to its end. */
  async #drive(run: Id, { signal }: Cancellable): Promise<Made[]> {
    const engine = this.#engine;
    const pace = new Pace();
    try {
      for (let read: ArrayBuffer[] = []; ;) {
        signal?.throwIfAborted();
        const bytes = read.map((buffer) => new Uint8Array(buffer));
        const { finished, tensors } = checked(engine.library.advanceRun(run, bytes));
        if (finished) return tensors;
        const reading = Promise.all(tensors.map((each) => engine.read(each.id, bytesOf(each))));
        this.#release(tensors);
        read = await reading;
        if (!pace.isDue) continue;
        await engine.afterFaults(() => engine.backend.wait());
        await pace.rest();
      }
    } finally {
      if (!engine.closed) engine.library.endRun(run);
    }
  }

  async #runForNothing(inputs: Tensors, options: Cancellable, profiler?: Profiler): Promise<void> {
    this.#release(await this.#drive(this.#start(inputs, {}, profiler), options));
    await this.#engine.afterFaults(() => this.#engine.backend.wait());
  }

  async #withExamples<T>(
    given: Record<string, Shape | Tensor>,
    use: (examples: Tensors) => Promise<T>,
  ): Promise<T> {
    const made = scoped(this.#engine, () => onesFor(this.#engine, this.inputs, given));
    try {
      return await use({ ...(given as Tensors), ...made });
    } finally {
      for (const tensor of Object.values(made)) tensor.dispose();
    }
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
