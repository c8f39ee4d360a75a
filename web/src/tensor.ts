import type { Engine } from './engine.js';
import { refuse, shown } from './error.js';
import { checked } from './host.js';
import type { Id, Made } from './native.js';
import { bytesOf, dtypesOf, sizeOf, valuesOf } from './values.js';
import type { DType, Shape, TensorType, Values } from './values.js';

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
  }

  /** @internal */
  static idOf(tensor: unknown, engine: Engine, what: string): Id {
    if (!(tensor instanceof Tensor)) refuse(`${what} is ${shown(tensor)}; expected a Tensor`);
    if (tensor.#engine !== engine) refuse(`${what} is on another Device`);
    return tensor.#id ?? refuse(`${what} is disposed`);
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
  /** Likewise, as an `array`, such as Float32Array. It must suit the dtype. */
  read<T extends ArrayBufferView>(array: new (bytes: ArrayBuffer) => T): Promise<T>;
  async read(array?: new (bytes: ArrayBuffer) => ArrayBufferView): Promise<ArrayBufferView> {
    if (array && !dtypesOf(new array(new ArrayBuffer(0))).includes(this.dtype)) {
      refuse(`read: the tensor is ${this.dtype}, which a ${array.name} does not hold`);
    }
    const bytes = await this.#engine.read(this.#live('read'), bytesOf(this));
    return array ? new array(bytes) : valuesOf(this.dtype, bytes);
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
    return Tensor.idOf(this, this.#engine, `${action}: the tensor`);
  }
}
