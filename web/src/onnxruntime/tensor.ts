import { Usage } from '../backend.js';
import { refuse, shown, WgkError } from '../error.js';
import type { DType, Shape, Tensor as GpuTensor, Values } from '../index.js';
import { flattened, packed, type Scalar } from '../lists.js';
import { checkedType, dtypesOf, hostArray, sizeOf, valuesOf } from '../values.js';
import { downloaded, isNibble, preferred } from './elements.js';

type Data = ArrayBufferView | readonly Scalar[];

/** Elements on the GPU. */
interface Resident {
  /** For a session's output. */
  tensor?: GpuTensor;
  buffer(): GPUBuffer;
  download?: () => Promise<Values>;
  dispose?: () => void;
}

interface BufferOptions extends Pick<Resident, 'download' | 'dispose'> {
  dataType?: DType;
  dims: Shape;
}

/** The elements of `new Tensor(type, data, dims)`. */
function checkedData(type: DType, data: unknown, dims: Shape): Values {
  const shape = isNibble(type) ? [Math.ceil(sizeOf(dims) / 2)] : dims;
  const { bytes } = Array.isArray(data)
    ? packed('Tensor', flattened('Tensor', data), type, shape)
    : hostArray('Tensor', data, shape, isNibble(type) ? undefined : type);
  const isCopy = Array.isArray(data) || bytes.buffer !== (data as Values).buffer;
  return preferred(type, isCopy ? valuesOf(type, bytes.buffer as ArrayBuffer) : (data as Values));
}

/** Elements on the host or on the GPU. */
export class Tensor {
  readonly type: DType;
  /** Transformers.js reshapes a tensor by setting this. */
  dims: Shape;
  readonly size: number;
  #data?: Values;
  #resident?: Resident;

  constructor(type: DType, data: Data, dims?: Shape);
  constructor(data: ArrayBufferView | readonly boolean[], dims?: Shape);
  /** @internal */
  constructor(type: DType, data: Resident, dims: Shape, onGpu: true);
  constructor(...given: unknown[]) {
    const [first] = given;
    if (typeof first !== 'string') {
      const isBools = Array.isArray(first) && typeof first[0] === 'boolean';
      const type = isBools ? 'bool' : dtypesOf(first)[0];
      given.unshift(type ?? refuse(`Tensor: ${shown(first)} has no type; name one first`));
    }
    const [type, data, dims, onGpu] = given;
    if (type === 'string') throw new WgkError('unsupported', 'Tensor: wgk has no strings');
    const checked = checkedType('Tensor', dims ?? [(Object(data) as Values).length], type);
    this.type = checked.dtype;
    this.dims = checked.shape;
    this.size = sizeOf(this.dims);
    if (onGpu) this.#resident = data as Resident;
    else this.#data = checkedData(this.type, data, this.dims);
  }

  /** The buffer stays yours. `download` serves `getData`, and `dispose` is called by `dispose`. */
  static fromGpuBuffer(buffer: GPUBuffer, options: BufferOptions): Tensor {
    const { dataType = 'float32', dims, download, dispose } = options;
    return new Tensor(dataType, { buffer: () => buffer, download, dispose }, dims, true);
  }

  /** @internal It takes over `tensor`. */
  static resident(tensor: GpuTensor, device: GPUDevice): Tensor {
    const resident = {
      tensor,
      buffer: () => tensor.buffer ?? device.createBuffer({ size: 0, usage: Usage.STORAGE }),
      download: () => downloaded(tensor),
      dispose: () => tensor.dispose(),
    };
    return new Tensor(tensor.dtype, resident, tensor.shape, true);
  }

  /** @internal What a session's output has on the GPU, if it is one. */
  static behind(tensor: object): GpuTensor | undefined {
    return #resident in tensor && !tensor.#data ? tensor.#resident?.tensor : undefined;
  }

  get location(): 'cpu' | 'gpu-buffer' | 'none' {
    if (this.#data) return 'cpu';
    return this.#resident ? 'gpu-buffer' : 'none';
  }

  get data(): Values {
    return this.#data ?? this.#refuse('its data is on the GPU; use getData()');
  }

  get gpuBuffer(): GPUBuffer {
    return this.#resident?.buffer() ?? this.#refuse('its data is not on the GPU');
  }

  /** Moves the tensor to the host. `release` also frees what it had on the GPU. */
  async getData(release = false): Promise<Values> {
    if (this.#data) return this.#data;
    const resident = this.#resident;
    const data = await (resident?.download?.() ?? this.#refuse('it has no download function'));
    // It may have been disposed meanwhile.
    if (!this.#resident) return data;
    if (release) this.dispose();
    return (this.#data = data);
  }

  /** The same data under other sizes. */
  reshape(dims: Shape): Tensor {
    if (this.#data) return new Tensor(this.type, this.#data, dims);
    if (this.#resident?.download ?? this.#resident?.dispose) this.#refuse('it owns GPU memory');
    return Tensor.fromGpuBuffer(this.gpuBuffer, { dataType: this.type, dims });
  }

  dispose(): void {
    this.#resident?.dispose?.();
    this.#data = this.#resident = undefined;
  }

  #refuse(why: string): never {
    refuse(`Tensor: ${this.location === 'none' ? 'it is disposed' : why}`);
  }
}
