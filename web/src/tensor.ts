import type { Engine } from './engine.js';
import { refuse, shown } from './error.js';
import { fromHalves, isHalf } from './halves.js';
import { checked } from './host.js';
import { nested, type Nested } from './lists.js';
import type { Id, Made } from './native.js';
import { bytesOf, dtypesOf, sizeOf, valuesOf } from './values.js';
import type { DType, HostArray, Shape, TensorType, Values } from './values.js';

/** Values on a Device. They stay until `dispose`, or the end of a `using` block. */
export class Tensor implements TensorType, Disposable {
  readonly dtype: DType;
  readonly shape: Shape;
  readonly #engine: Engine;
  #id?: Id;

  /** @internal */
  constructor(engine: Engine, { id, dtype, shape }: Made) {
    this.dtype = dtype;
    this.shape = Object.freeze(shape);
    this.#engine = engine;
    this.#id = id;
    engine.scope?.add(this);
  }

  /** @internal */
  static idOf(tensor: unknown, engine: Engine, what: string): Id {
    if (!(tensor instanceof Tensor)) refuse(`${what} is ${shown(tensor)}; expected a Tensor`);
    if (tensor.#engine !== engine) refuse(`${what} is on another Device`);
    return tensor.#id ?? refuse(`${what} is disposed`);
  }

  /** @internal */
  static upload(engine: Engine, array: HostArray): Tensor {
    return new Tensor(engine, checked(engine.library.upload(array)));
  }

  /** The number of elements. */
  get size(): number {
    return sizeOf(this.shape);
  }

  /**
   * The buffer that starts with the values, until `dispose`. Null for an empty tensor.
   * Await `submit` before your own commands use it.
   */
  get buffer(): GPUBuffer | null {
    const handle = checked(this.#engine.library.bufferOf(this.#live('buffer'), true));
    return handle === 0 ? null : this.#engine.backend.buffer(handle);
  }

  /** The values after the calls so far. float16 and bfloat16 come as bits in a Uint16Array. */
  read(): Promise<Values>;
  /** Likewise, as an `array` that suits the dtype. Float32Array also suits those two. */
  read<T extends ArrayBufferView>(array: new (bytes: ArrayBuffer) => T): Promise<T>;
  async read(array?: new (bytes: ArrayBuffer) => ArrayBufferView): Promise<ArrayBufferView> {
    const { dtype } = this;
    const held = array ? dtypesOf(new array(new ArrayBuffer(0))) : [dtype];
    const widens = isHalf(dtype) && held[0] === 'float32';
    if (!widens && !held.includes(dtype)) {
      refuse(`read: the tensor is ${dtype}, which a ${array?.name} does not hold`);
    }
    let bytes = await this.#engine.read(this.#live('read'), bytesOf(this));
    if (widens) bytes = fromHalves(dtype, new Uint16Array(bytes)).buffer;
    return array ? new array(bytes) : valuesOf(dtype, bytes);
  }

  /** The values in nested lists, or a scalar alone. 64-bit integers come as bigints. */
  async toArray(): Promise<Nested> {
    const { dtype, shape } = this;
    const values = await (isHalf(dtype) ? this.read(Float32Array) : this.read());
    return nested(dtype === 'bool' ? Array.from<unknown, boolean>(values, Boolean) : values, shape);
  }

  /** Safe at once after a call or a `read` that uses the tensor, and safe to repeat. */
  dispose(): void {
    if (this.#id !== undefined && !this.#engine.closed) this.#engine.library.release(this.#id);
    this.#id = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #live(action: string): Id {
    if (this.#engine.recording) refuse(`${action}: a graph that is being recorded has no values`);
    return Tensor.idOf(this, this.#engine, `${action}: the tensor`);
  }
}
