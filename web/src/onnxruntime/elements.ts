// ONNX Runtime's layout of elements on the host, where it differs from wgk's.

import type { Device, DType, Shape, Tensor as GpuTensor, Values } from '../index.js';
import { sizeOf, valuesOf } from '../values.js';

const { Float16Array } = globalThis as { Float16Array?: Uint16ArrayConstructor };

/** Two of these share a byte. */
export const isNibble = (type: string): boolean => type === 'int4' || type === 'uint4';

/** float16 goes in a Float16Array wherever there is one. */
export function preferred(type: DType, data: Values): Values {
  if (type !== 'float16' || !Float16Array) return data;
  return new Float16Array(data.buffer, data.byteOffset, data.length);
}

export function uploaded(gpu: Device, type: DType, data: Values, dims: Shape): GpuTensor {
  if (!isNibble(type)) return gpu.upload(data, dims, type);
  const spread = valuesOf(type, new ArrayBuffer(sizeOf(dims)));
  spread.forEach((_, i) => {
    const top = Number(data[i >> 1]) << (i % 2 ? 24 : 28);
    spread[i] = type === 'int4' ? top >> 28 : top >>> 28;
  });
  return gpu.upload(spread, dims, type);
}

export async function downloaded(tensor: GpuTensor): Promise<Values> {
  const values = await tensor.read();
  if (!isNibble(tensor.dtype)) return preferred(tensor.dtype, values);
  const nibble = (i: number): number => Number(values[i] ?? 0) & 15;
  const length = Math.ceil(values.length / 2);
  return Uint8Array.from({ length }, (_, i) => nibble(2 * i) | (nibble(2 * i + 1) << 4));
}
