// Between numbers in nested lists, and typed arrays.

import { refuse, shown } from './error.js';
import { isHalf, toHalves } from './halves.js';
import { arrayOf, checkedType, hostArray, sizeOf } from './values.js';
import type { DType, HostArray, Shape } from './values.js';

export type Scalar = number | bigint | boolean;
/** A scalar, or lists of equal lengths to any depth. */
export type Nested = Scalar | readonly Nested[];

const isScalar = (value: unknown): value is Scalar =>
  typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean';

export const isNested = (value: unknown): boolean => isScalar(value) || Array.isArray(value);

/** Deeper than any tensor, and so an end to a list that holds itself. */
const MOST_AXES = 32;

export interface Flat {
  scalars: Scalar[];
  shape: Shape;
}

export function flattened(where: string, nested: unknown): Flat {
  const shape: number[] = [];
  for (let first = nested; Array.isArray(first) && shape.length < MOST_AXES; first = first[0]) {
    shape.push(first.length);
  }
  const scalars: Scalar[] = [];
  function visit(value: unknown, axis: number): void {
    if (axis === shape.length && isScalar(value)) {
      scalars.push(value);
    } else if (Array.isArray(value) && value.length === shape[axis]) {
      for (const part of value) visit(part, axis + 1);
    } else {
      const expected = axis < shape.length ? `a list of ${shape[axis]}` : 'a number';
      const found = Array.isArray(value) ? `a list of ${value.length}` : shown(value);
      refuse(`${where}: an element is ${found}; expected ${expected}`);
    }
  }
  visit(nested, 0);
  return { scalars, shape };
}

/** What scalars stand for where nothing else says. */
export function likelyDtype({ scalars }: Flat): DType {
  if (typeof scalars[0] === 'boolean') return 'bool';
  return typeof scalars[0] === 'bigint' ? 'int64' : 'float32';
}

/** An integer dtype takes only numbers that it holds exactly. */
function converted(where: string, scalars: Scalar[], dtype: DType): ArrayBufferView {
  if (isHalf(dtype)) return toHalves(dtype, scalars.map(Number));
  const Values = arrayOf(dtype) as unknown as { from(list: unknown[]): ArrayBufferView };
  if (dtype.startsWith('float')) return Values.from(scalars.map(Number));
  const bits = dtype === 'bool' ? 1 : Number(/\d+/.exec(dtype));
  const [least, end] = dtype.startsWith('int')
    ? [-(2 ** (bits - 1)), 2 ** (bits - 1)]
    : [0, 2 ** bits];
  for (const scalar of scalars) {
    const number = typeof scalar === 'boolean' ? Number(scalar) : scalar;
    if (Number.isInteger(Number(number)) && number >= least && number < end) continue;
    refuse(`${where}: ${dtype} cannot hold ${shown(scalar)}`);
  }
  return Values.from(bits === 64 ? scalars.map(BigInt) : scalars.map(Number));
}

export function packed(where: string, flat: Flat, dtype: DType, shape = flat.shape): HostArray {
  checkedType(where, shape, dtype);
  return hostArray(where, converted(where, flat.scalars, dtype), shape, dtype);
}

export function nested(scalars: ArrayLike<Scalar>, [length, ...rest]: Shape, start = 0): Nested {
  if (length === undefined) return scalars[start] ?? 0;
  const stride = sizeOf(rest);
  return Array.from({ length }, (_, i) => nested(scalars, rest, start + i * stride));
}
