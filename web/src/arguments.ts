// From what a caller writes to what the C++ takes.

import { refuse, shown } from './error.js';
import { REDUCTIONS, warn } from './hints.js';
import { flattened, likelyDtype, packed, type Nested } from './lists.js';
import type { Entries, Operator } from './native.js';
import { Tensor } from './tensor.js';
import { dtypesOf, hostArray, type HostArray } from './values.js';

/** Plain numbers take the dtype of the call's tensors, or int64 where they are indices. */
export type Input = Tensor | Nested;

/** A typed array is a tensor of one axis. */
export type Attribute =
  number | bigint | boolean | string | readonly (number | bigint)[] | ArrayBufferView;

/** An operator's attributes, by their ONNX names, and where its results go. */
export interface Options {
  [attribute: string]: Attribute | Tensor | readonly Tensor[] | undefined;
  out?: Tensor | readonly Tensor[];
}

function isNumber(value: unknown): boolean {
  return typeof value === 'bigint' ? BigInt.asIntN(64, value) === value : typeof value === 'number';
}

function attributeOf(where: string, value: unknown): unknown {
  if (typeof value === 'boolean') return Number(value);
  if (typeof value === 'string' || isNumber(value)) return value;
  if (Array.isArray(value) && Array.from(value).every(isNumber)) return value;
  if (dtypesOf(value).length > 0) return hostArray(where, value);
  refuse(`${where} is ${shown(value)}; expected a number, a list of numbers or a string`);
}

export function attributesOf(op: string, options: Options): Entries {
  return Object.entries(options)
    .filter(([name, value]) => name !== 'out' && value !== undefined)
    .map(([name, value]) => [name, attributeOf(`${op}: attribute ${name}`, value)]);
}

/** Whether input `i` holds indices or sizes, where the others hold data. */
function isIndex({ inputs, attributes }: Operator, i: number): boolean {
  const name = inputs[i]?.name ?? '';
  const type = attributes.find((attribute) => attribute.name === name)?.type;
  return type ? /bigint(\)|$)/.test(type) : /indices|_ids$|_lens$|_lengths$/i.test(name);
}

/** An input that was given as plain numbers. */
export function plainInput(op: Operator, inputs: readonly unknown[], i: number): HostArray {
  const where = `${op.name}: input ${i}`;
  const flat = flattened(where, inputs[i]);
  if (isIndex(op, i)) return packed(where, flat, 'int64');
  const like = inputs.find(
    (input, j): input is Tensor =>
      input instanceof Tensor && input.dtype !== 'bool' && !isIndex(op, j),
  );
  const own = likelyDtype(flat);
  return packed(where, flat, own === 'bool' ? own : (like?.dtype ?? own));
}

/** `sum(t)` and `max(t, 1)` were most likely meant as reductions. */
function checkNoReduction({ name, method }: Operator, [first, ...rest]: unknown[]): void {
  const reduction = REDUCTIONS[name];
  if (!reduction || !(first instanceof Tensor)) return;
  const advice = `${method} combines a list of tensors. To reduce one, use ${reduction}`;
  if (rest.length === 0) warn(`${method} of one tensor is that tensor: ${advice}`);
  else if (!(rest[0] instanceof Tensor)) refuse(advice);
}

function isOptions(value: unknown): boolean {
  return Object.prototype.toString.call(value) === '[object Object]' && !(value instanceof Tensor);
}

/**
 * Splits the arguments of an operator's method. A variadic input is one list, and an input that
 * decides shapes may be plain numbers.
 */
export function splitArguments(op: Operator, given: unknown[]): [unknown[], Options] {
  while (given.length > op.inputs.length && given.at(-1) === undefined) given.pop();
  let options: Options = isOptions(given.at(-1)) ? (given.pop() as Options) : {};
  checkNoReduction(op, given);
  let inputs: unknown[] = [];
  for (const [i, input] of given.entries()) {
    const spec = op.inputs[i];
    if (spec?.kind === 'variadic') {
      inputs = inputs.concat(input);
    } else if (spec?.kind !== 'attribute' || input == null || input instanceof Tensor) {
      inputs.push(input);
    } else {
      if (options[spec.name] !== undefined) refuse(`${op.name}: ${spec.name} is given twice`);
      options = { ...options, [spec.name]: input as Attribute };
      inputs.push(null);
    }
  }
  return [inputs, options];
}
