import { refuse, shown, WgkError } from '../error.js';
import { warnOfUnknown } from '../hints.js';
import type { Device, DType, Model, Port, Shape, Source, Tensor as GpuTensor } from '../index.js';
import type { Values } from '../index.js';
import { downloaded, isNibble, uploaded } from './elements.js';
import { sharedDevice } from './env.js';
import { checkOptions, deviceIn, externalDataIn, residentIn } from './options.js';
import type { SessionOptions } from './options.js';
import { Tensor } from './tensor.js';

/** A Tensor of this module, or of ONNX Runtime's own. */
interface Feed {
  readonly type: string;
  readonly dims: Shape;
  readonly location: string;
  readonly data: unknown;
  readonly gpuBuffer: unknown;
}

export type Feeds = Readonly<Record<string, Feed>>;
/** The outputs to compute, and for any of them a tensor to fill. */
type Fetches = readonly string[] | Readonly<Record<string, Tensor | null>>;

export interface RunOptions {
  [ignored: string]: unknown;
  terminate?: boolean;
}

export interface ValueMetadata {
  readonly name: string;
  readonly isTensor: true;
  readonly type: DType;
  /** A size that may vary is given by its name. */
  readonly shape: readonly (number | string)[];
}

const RUN_OPTIONS = ['terminate', 'tag', 'logSeverityLevel', 'logVerbosityLevel', 'extra'];

function metadataOf({ name, dtype, shape = [], sizeNames }: Port): ValueMetadata {
  const sizes = shape.map((size, axis) => (size < 0 ? (sizeNames[axis] ?? '') : size));
  return { name, isTensor: true, type: dtype, shape: sizes };
}

function isFeed(value: unknown): value is Feed {
  const { type, dims } = Object(value) as Partial<Feed>;
  return typeof type === 'string' && Array.isArray(dims);
}

/** Nothing where the argument is the run's options. */
function fetchesIn(argument: Fetches | RunOptions): [string, Tensor | null][] | undefined {
  if (Array.isArray(argument)) return argument.map((name: string) => [name, null]);
  const entries = Object.entries(argument) as [string, Tensor | null][];
  return entries.some(([, value]) => value === null || isFeed(value)) ? entries : undefined;
}

/** Reads an output into the caller's own tensor. */
async function fill(name: string, target: Tensor, output: GpuTensor): Promise<Tensor> {
  const given = `${target.type} ${shown(target.dims)}`;
  const expected = `${output.dtype} ${shown(output.shape)}`;
  if (given !== expected) refuse(`output "${name}" is ${given}; expected ${expected}`);
  target.data.set((await downloaded(output)) as never);
  return target;
}

/** A model on the GPU, until `release`. */
export class InferenceSession {
  readonly inputMetadata: readonly ValueMetadata[];
  readonly outputMetadata: readonly ValueMetadata[];
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly #gpu: Device;
  readonly #model: Model;
  readonly #resident: Set<string>;

  private constructor(gpu: Device, model: Model, options: SessionOptions) {
    this.inputMetadata = model.inputs.map(metadataOf);
    this.outputMetadata = model.outputs.map(metadataOf);
    this.inputNames = model.inputs.map(({ name }) => name);
    this.outputNames = model.outputs.map(({ name }) => name);
    this.#gpu = gpu;
    this.#model = model;
    this.#resident = residentIn(options, model.outputs);
  }

  static create(source: Source, options?: SessionOptions): Promise<InferenceSession>;
  static create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    byteLength?: number,
    options?: SessionOptions,
  ): Promise<InferenceSession>;
  static async create(model: unknown, ...rest: unknown[]): Promise<InferenceSession> {
    const range = rest.filter((each) => typeof each === 'number');
    const options = (rest.find((each) => typeof each === 'object') ?? {}) as SessionOptions;
    const source = range.length ? new Uint8Array(model as ArrayBuffer, range[0], range[1]) : model;
    checkOptions(options);
    const gpu = await sharedDevice(deviceIn(options));
    const loaded = await gpu.loadAsync(source as Source, { externalData: externalDataIn(options) });
    try {
      return new InferenceSession(gpu, loaded, options);
    } catch (error) {
      loaded.dispose();
      throw error;
    }
  }

  /** When it resolves, an output that stays on the GPU is ready for your own commands. */
  run(feeds: Feeds, options?: RunOptions): Promise<Record<string, Tensor>>;
  run(feeds: Feeds, fetches: Fetches, options?: RunOptions): Promise<Record<string, Tensor>>;
  async run(feeds: Feeds, second: Fetches | RunOptions = {}, third: RunOptions = {}) {
    const fetches = fetchesIn(second);
    const options = fetches ? third : (second as RunOptions);
    warnOfUnknown('run', options, RUN_OPTIONS);
    if (options.terminate) refuse('run: its options say to terminate');
    const targets = new Map(fetches);
    const outputs = await this.#enqueue(feeds, targets);
    try {
      const results = Object.entries(outputs).map(async ([name, output]) => {
        return [name, await this.#result(name, output, targets.get(name))] as const;
      });
      const [entries] = await Promise.all([Promise.all(results), this.#gpu.submit()]);
      for (const [name, result] of entries) {
        if (Tensor.behind(result) === outputs[name]) delete outputs[name];
      }
      return Object.fromEntries(entries);
    } finally {
      for (const output of Object.values(outputs)) output.dispose();
    }
  }

  release(): Promise<void> {
    this.#model.dispose();
    return Promise.resolve();
  }

  startProfiling(): void {}

  endProfiling(): void {}

  async #enqueue(feeds: Feeds, targets: Map<string, Tensor | null>) {
    const onGpu = (entries: [string, unknown][], what: string): Record<string, GpuTensor> =>
      Object.fromEntries(
        entries.map(([name, each]) => [name, this.#onGpu(`${what} "${name}"`, each)]),
      );
    const buffers = [...targets].filter(([, target]) => target?.location === 'gpu-buffer');
    // The run keeps the tensors that it needs.
    return this.#gpu.scope(() =>
      this.#model.runAsync(onGpu(Object.entries(feeds), 'input'), {
        outputs: targets.size > 0 ? [...targets.keys()] : undefined,
        out: onGpu(buffers, 'output'),
      }),
    );
  }

  #onGpu(what: string, feed: unknown): GpuTensor {
    if (!isFeed(feed)) refuse(`${what} is ${shown(feed)}; expected a Tensor`);
    if (feed.location === 'none') refuse(`${what} is disposed`);
    const [gpu, type, dims] = [this.#gpu, feed.type as DType, feed.dims];
    if (feed.location !== 'gpu-buffer') return uploaded(gpu, type, feed.data as Values, dims);
    const own = Tensor.behind(feed);
    if (own)
      return own.shape.join() === dims.join() ? own : gpu.reshape(own, dims, { allowzero: true });
    if (!isNibble(type)) return gpu.wrap(feed.gpuBuffer as GPUBuffer, dims, type);
    throw new WgkError('unsupported', `${what}: a buffer cannot hold ${type} in pairs here`);
  }

  async #result(name: string, output: GpuTensor, target?: Tensor | null): Promise<Tensor> {
    if (target) return target.location === 'gpu-buffer' ? target : fill(name, target, output);
    if (this.#resident.has(name)) return Tensor.resident(output, this.#gpu.device);
    return new Tensor(output.dtype, await downloaded(output), output.shape);
  }
}
