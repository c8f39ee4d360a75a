// Inputs for a run whose results do not matter.

import type { Engine } from './engine.js';
import { refuse } from './error.js';
import { packed } from './lists.js';
import type { Port } from './native.js';
import { Tensor } from './tensor.js';
import { bytesOf, checkedType, type Shape, type TensorType } from './values.js';

function ones(engine: Engine, where: string, type: TensorType): Tensor {
  const length = bytesOf(type);
  const most = engine.backend.device.limits.maxBufferSize;
  if (length > most) refuse(`${where}: it takes ${length} bytes; the device's limit is ${most}`);
  const one = packed(where, { scalars: [1], shape: [] }, type.dtype).bytes;
  const bytes = new Uint8Array(length);
  if (length > 0) bytes.set(one);
  for (let done = one.length; done < length; done *= 2) bytes.copyWithin(done, 0, done);
  return Tensor.upload(engine, { ...type, bytes });
}

/** For each port that `given` has no tensor for. */
export function onesFor(
  engine: Engine,
  ports: readonly Port[],
  given: Record<string, Shape | Tensor>,
): Record<string, Tensor> {
  const examples = new Map(Object.entries(given));
  const sizes = new Map<string | null | undefined, number | undefined>();
  for (const { name, sizeNames } of ports) {
    const example = examples.get(name);
    const shape = example instanceof Tensor ? example.shape : example;
    if (shape) sizeNames.forEach((size, axis) => size && sizes.set(size, shape[axis]));
  }
  const lacking = ports.filter(({ name }) => !(examples.get(name) instanceof Tensor));
  const entries = lacking.map(({ name, dtype, shape, sizeNames }): [string, Tensor] => {
    const where = `input "${name}"`;
    const likely = shape?.map((size, axis) =>
      size < 0 ? (sizes.get(sizeNames[axis]) ?? 1) : size,
    );
    const chosen =
      examples.get(name) ?? likely ?? refuse(`${where} has no declared rank; give its shape`);
    return [name, ones(engine, where, checkedType(where, chosen, dtype))];
  });
  return Object.fromEntries(entries);
}
