import type { Engine } from './engine.js';
import { refuse } from './error.js';
import { Tensor } from './tensor.js';

/** A copy of arrays and plain objects to any depth, with `change` applied to each tensor. */
export function mapTensors<T>(value: T, change: (tensor: Tensor) => unknown): T {
  if (value instanceof Tensor) return change(value) as T;
  if (Array.isArray(value)) return value.map((part: unknown) => mapTensors(part, change)) as T;
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value;
  const entries = Object.entries(value).map(([key, part]) => [
    key,
    mapTensors<unknown>(part, change),
  ]);
  return Object.fromEntries(entries) as T;
}

export function tensorsIn(value: unknown): Tensor[] {
  const tensors: Tensor[] = [];
  mapTensors(value, (tensor) => tensors.push(tensor));
  return tensors;
}

/** What follows an `await` could not be told from the rest of the program. */
export function expectSynchronous(where: string, work: unknown): void {
  if (Object.prototype.toString.call(work) === '[object Function]') return;
  refuse(`${where}: expected a function that is not async. Await its result outside it`);
}

export function scoped<T>(engine: Engine, work: () => T): T {
  const outer = engine.scope;
  const made = (engine.scope = new Set());
  try {
    const result = work();
    for (const tensor of tensorsIn(result)) if (made.delete(tensor)) outer?.add(tensor);
    return result;
  } finally {
    engine.scope = outer;
    for (const tensor of made) tensor[Symbol.dispose]();
  }
}
