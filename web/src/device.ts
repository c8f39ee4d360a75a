import { attributesOf, plainInput, splitArguments, type Input, type Options } from './arguments.js';
import type { Engine } from './engine.js';
import { refuse, shown } from './error.js';
import { graphOf, type Graph } from './graph.js';
import { didYouMean, warnOfUnknown } from './hints.js';
import { checked } from './host.js';
import { flattened, isNested, likelyDtype, packed, type Nested } from './lists.js';
import { loadNow, loadStreaming, type StreamOptions } from './loading.js';
import { Model, type ModelOptions } from './model.js';
import type { MemoryUse, Operator } from './native.js';
import type { Operators } from './operators.js';
import { expectSynchronous, scoped } from './scope.js';
import type { Bytes, Source } from './sources.js';
import { Tensor } from './tensor.js';
import { checkedType, hostArray, type DType, type Shape, type TensorType } from './values.js';

/** One GPU, with a method for each operator. Calls enqueue; only reading waits. */
export type Device = DeviceCore & Operators;

function listOf<T>(op: string, inputs: readonly T[]): T[] {
  if (typeof op !== 'string') refuse(`the operator is ${shown(op)}; expected its ONNX name`);
  if (!Array.isArray(inputs)) refuse(`${op}: the inputs are ${shown(inputs)}; expected a list`);
  return Array.from<T>(inputs);
}

const operators = new Map<string, Operator>();

function checkSpelling(op: string): void {
  const hint = !operators.has(op) && didYouMean(op, operators.keys());
  if (hint) refuse(`unknown operator "${op}"${hint}`);
}

/** What a Device inherits last: a method that is nearly an operator's says which. */
const misspelt = new Proxy(
  {},
  {
    get(target, key, receiver): unknown {
      if (typeof key === 'symbol' || key in target || key === 'then') {
        return Reflect.get(target, key, receiver);
      }
      const hint = didYouMean(key, Object.getOwnPropertyNames(DeviceCore.prototype));
      return hint ? () => refuse(`a Device has no method ${key}${hint}`) : undefined;
    },
  },
);

export class DeviceCore implements Disposable {
  readonly device: GPUDevice;
  readonly name: string;
  /** Those in use of shader-f16, subgroups, timestamp-query and subgroup-matrix. */
  readonly features: readonly string[];
  readonly #engine: Engine;
  readonly #ownsDevice: boolean;

  static {
    Object.setPrototypeOf(this.prototype, misspelt);
  }

  /** @internal */
  constructor(engine: Engine, name: string, ownsDevice: boolean) {
    this.device = engine.backend.device;
    this.name = name;
    this.features = checked(engine.library.features());
    this.#engine = engine;
    this.#ownsDevice = ownsDevice;
  }

  /** @internal */
  static addMethod(op: Operator): void {
    function method(this: DeviceCore, ...given: unknown[]): Tensor | Tensor[] | undefined {
      const [inputs, options] = splitArguments(op, given);
      const outputs = this.call(op.name, inputs as Tensor[], options);
      return op.givesList || options.num_outputs !== undefined ? outputs : outputs[0];
    }
    operators.set(op.name, op);
    Object.defineProperty(DeviceCore.prototype, op.method, { value: method, writable: true });
  }

  /**
   * Copies a typed array or nested lists to the device. The shape and the dtype default to theirs,
   * and plain numbers to float32.
   */
  upload(values: ArrayBufferView | Nested, shape?: Shape, dtype?: DType): Tensor {
    const flat = isNested(values) && flattened('upload', values);
    const array = flat
      ? packed('upload', flat, dtype ?? likelyDtype(flat), shape)
      : hostArray('upload', values, shape, dtype);
    return Tensor.upload(this.#engine, array);
  }

  /** A tensor over the start of your own storage buffer, without a copy. The buffer stays yours. */
  wrap(buffer: GPUBuffer, shape: Shape, dtype: DType = 'float32'): Tensor {
    return new Tensor(this.#engine, this.#engine.wrap(buffer, checkedType('wrap', shape, dtype)));
  }

  /** Any operator by its ONNX name. An input that is left out is null. */
  call(op: string, inputs: readonly (Input | null | undefined)[], options?: Options): Tensor[] {
    const engine = this.#engine;
    engine.backend.check();
    const list = listOf(op, inputs);
    checkSpelling(op);
    const known = operators.get(op);
    if (known && list.some(isNested)) {
      const uploaded = (input: unknown, i: number): unknown =>
        isNested(input) ? Tensor.upload(engine, plainInput(known, list, i)) : input;
      return scoped(engine, () => this.call(op, list.map(uploaded) as Tensor[], options));
    }
    const ids = list.map((input, i) =>
      input == null ? 0 : Tensor.idOf(input, engine, `${op}: input ${i}`),
    );
    const given = options?.out === undefined ? [] : [options.out].flat();
    const out = given.map((output, i) => Tensor.idOf(output, engine, `${op}: output ${i}`));
    const made = checked(engine.library.call(op, ids, attributesOf(op, options ?? {}), out));
    return given.length > 0 ? given : made.map((output) => new Tensor(engine, output));
  }

  /** Compiles what such a call needs, so that the first one does not wait. Nothing runs. */
  async warm(op: string, inputs: readonly (TensorType | null)[], options?: Options): Promise<void> {
    const types = listOf(op, inputs).map((input, i) =>
      input ? checkedType(`${op}: input ${i}`, input.shape, input.dtype) : null,
    );
    checkSpelling(op);
    checked(this.#engine.library.prepare(op, types, attributesOf(op, options ?? {})));
    await this.#engine.backend.settle();
  }

  /** Runs `work`, and frees the tensors that it makes, but for those that it returns. */
  scope<T>(work: () => T): T {
    expectSynchronous('scope', work);
    return scoped(this.#engine, work);
  }

  /**
   * Gives a function that records the calls of `work` once, fuses them, and then replays them.
   * It records again for other dtypes or shapes, and for other values of its other arguments.
   */
  graph<Arguments extends unknown[], Result>(
    work: (...given: Arguments) => Result,
  ): Graph<Arguments, Result> {
    expectSynchronous('graph', work);
    return graphOf(this.#engine, work);
  }

  /** Uploads an ONNX model's weights. The bytes may be dropped afterwards. */
  load(bytes: Bytes, options: ModelOptions = {}): Model {
    warnOfUnknown('load', options, ['externalData']);
    return new Model(this.#engine, loadNow(this.#engine, bytes, options.externalData ?? {}));
  }

  /** Likewise, as the bytes arrive, so that no more than a few megabytes are ever in memory. */
  async loadAsync(source: Source, options: StreamOptions = {}): Promise<Model> {
    warnOfUnknown('loadAsync', options, ['externalData', 'onProgress', 'signal']);
    return new Model(this.#engine, await loadStreaming(this.#engine, source, options));
  }

  /** Resolves when the calls so far are in the device's queue, ahead of what you submit next. */
  async submit(): Promise<void> {
    checked(this.#engine.library.submit());
    await this.#engine.backend.queued();
  }

  /** Resolves when the calls so far have finished. */
  wait(): Promise<void> {
    return this.#engine.afterFaults(() => this.#engine.backend.wait());
  }

  memory(): MemoryUse {
    return checked(this.#engine.library.memory());
  }

  /** Gives the pooled memory back to the GPU. */
  trim(): void {
    checked(this.#engine.library.trim());
    this.#engine.backend.trim();
  }

  /** Frees every tensor, and destroys the GPUDevice unless it is yours. */
  dispose(): void {
    this.#engine.close();
    if (this.#ownsDevice) this.device.destroy();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
