// Element types, and the typed arrays that hold them on the host.

import { refuse, shown } from './error.js';
import { isHalf, toHalves } from './halves.js';

/** float16 and bfloat16 come as their bits. Where dtypes share an array, the first is the default. */
const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  bool: Uint8Array,
  int4: Int8Array,
  uint4: Uint8Array,
  int2: Int8Array,
  uint2: Uint8Array,
};

export type DType = keyof typeof ARRAYS;
export type Values = InstanceType<(typeof ARRAYS)[DType]>;
/** Sizes, outermost first. Tensors are dense and row-major. */
export type Shape = readonly number[];

export interface TensorType {
  readonly dtype: DType;
  readonly shape: Shape;
}

export interface HostArray extends TensorType {
  readonly bytes: Uint8Array;
}

const DTYPES = Object.keys(ARRAYS) as DType[];
const OTHER_ARRAYS: Partial<Record<string, DType>> = {
  Float16Array: 'float16',
  Uint8ClampedArray: 'uint8',
};

export const sizeOf = (shape: Shape): number => shape.reduce((size, side) => size * side, 1);

export function bytesOf({ dtype, shape }: TensorType): number {
  return sizeOf(shape) * ARRAYS[dtype].BYTES_PER_ELEMENT;
}

export const arrayOf = (dtype: DType): (typeof ARRAYS)[DType] => ARRAYS[dtype];

export function valuesOf(dtype: DType, bytes: ArrayBuffer): Values {
  return new ARRAYS[dtype](bytes);
}

export function checkedType(where: string, shape: unknown, dtype: unknown): TensorType {
  if (!DTYPES.includes(dtype as DType)) {
    refuse(`${where}: dtype is ${shown(dtype)}; expected one of ${DTYPES.join(', ')}`);
  }
  const isSize = (size: unknown): boolean => Number.isSafeInteger(size) && (size as number) >= 0;
  if (!Array.isArray(shape) || !Array.from(shape).every(isSize)) {
    refuse(`${where}: shape is ${shown(shape)}; expected a list of whole numbers, 0 or more`);
  }
  return { dtype: dtype as DType, shape: shape as Shape };
}

/** The dtypes that `values` can stand for, the default first. */
export function dtypesOf(values: unknown): DType[] {
  if (!ArrayBuffer.isView(values)) return [];
  // By tag, because the array may come from another realm.
  const tag = Reflect.get(values, Symbol.toStringTag) as string;
  const other = OTHER_ARRAYS[tag];
  return other ? [other] : DTYPES.filter((dtype) => ARRAYS[dtype].name === tag);
}

export function hostArray(where: string, values: unknown, shape?: Shape, dtype?: DType): HostArray {
  const fitting = dtypesOf(values);
  if (fitting.length === 0) {
    refuse(`${where}: the values are ${shown(values)}; expected a typed array, like Float32Array`);
  }
  const { buffer, byteOffset, byteLength, length } = values as Values;
  const type = checkedType(where, shape ?? [length], dtype ?? fitting[0]);
  if (isHalf(type.dtype) && fitting[0] === 'float32') {
    return hostArray(where, toHalves(type.dtype, values as Float32Array), shape, dtype);
  }
  if (!fitting.includes(type.dtype)) {
    const expected = ARRAYS[type.dtype].name;
    refuse(`${where}: the values are ${shown(values)}, but ${type.dtype} needs ${expected}`);
  }
  if (length !== sizeOf(type.shape)) {
    const needed = sizeOf(type.shape);
    refuse(`${where}: ${length} values were given, but shape ${shown(shape)} needs ${needed}`);
  }
  return { ...type, bytes: new Uint8Array(buffer, byteOffset, byteLength) };
}
