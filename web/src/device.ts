import { attributesOf, splitArguments, type Options } from './arguments.js';
import type { Engine } from './engine.js';
import { refuse, shown } from './error.js';
import { checked } from './host.js';
import { loadNow, loadStreaming, type Bytes, type Source } from './loading.js';
import { Model, type ModelOptions, type StreamOptions } from './model.js';
import type { MemoryUse, Operator } from './native.js';
import type { Operators } from './operators.js';
import { Tensor } from './tensor.js';
import { checkedType, hostArray, type DType, type Shape, type TensorType } from './values.js';

/** One GPU, with a method for each operator. Calls enqueue; only reading waits. */
export type Device = DeviceCore & Operators;

function listOf<T>(op: string, inputs: readonly T[]): T[] {
  if (typeof op !== 'string') refuse(`the operator is ${shown(op)}; expected its ONNX name`);
  if (!Array.isArray(inputs)) refuse(`${op}: the inputs are ${shown(inputs)}; expected a list`);
  return Array.from<T>(inputs);
}

export class DeviceCore implements Disposable {
  readonly device: GPUDevice;
  readonly name: string;
  /** Those in use of shader-f16, subgroups, timestamp-query and subgroup-matrix. */
  readonly features: readonly string[];
  readonly #engine: Engine;
  readonly #ownsDevice: boolean;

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
    Object.defineProperty(DeviceCore.prototype, op.method, { value: method, writable: true });
  }

  /** Copies a typed array to the device. The shape defaults to one axis, the dtype to the array's. */
  upload(values: ArrayBufferView, shape?: Shape, dtype?: DType): Tensor {
    const array = hostArray('upload', values, shape, dtype);
    return new Tensor(this.#engine, checked(this.#engine.library.upload(array)));
  }

  /** A tensor over the start of your own storage buffer, without a copy. The buffer stays yours. */
  wrap(buffer: GPUBuffer, shape: Shape, dtype: DType = 'float32'): Tensor {
    return new Tensor(this.#engine, this.#engine.wrap(buffer, checkedType('wrap', shape, dtype)));
  }

  /** Any operator by its ONNX name. An input that is left out is null. */
  call(op: string, inputs: readonly (Tensor | null | undefined)[], options?: Options): Tensor[] {
    const engine = this.#engine;
    engine.backend.check();
    const ids = listOf(op, inputs).map((input, i) =>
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
    checked(this.#engine.library.prepare(op, types, attributesOf(op, options ?? {})));
    await this.#engine.backend.settle();
  }

  /** Uploads an ONNX model's weights. The bytes may be dropped afterwards. */
  load(bytes: Bytes, { externalData = {} }: ModelOptions = {}): Model {
    return new Model(this.#engine, loadNow(this.#engine, bytes, externalData));
  }

  /** Likewise, as the bytes arrive, so that no more than a few megabytes are ever in memory. */
  async loadAsync(
    source: Source,
    { externalData = {}, signal }: StreamOptions = {},
  ): Promise<Model> {
    return new Model(this.#engine, await loadStreaming(this.#engine, source, externalData, signal));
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
