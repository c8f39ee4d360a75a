// float16 and bfloat16 as bits, since not every runtime has Float16Array.

export type Half = 'float16' | 'bfloat16';

const FRACTION_BITS = { float16: 10, bfloat16: 7 };

export const isHalf = (dtype: string): dtype is Half => Object.hasOwn(FRACTION_BITS, dtype);

function formatOf(dtype: Half): { width: number; top: number; bias: number } {
  const width = FRACTION_BITS[dtype];
  const top = 0x7fff >> width;
  return { width, top, bias: top >> 1 };
}

export function fromHalves(dtype: Half, halves: Uint16Array): Float32Array<ArrayBuffer> {
  const { width, top, bias } = formatOf(dtype);
  const units = Array.from({ length: top }, (_, power) => 2 ** (Math.max(power, 1) - bias - width));
  const floats = new Float32Array(halves.length);
  halves.forEach((bits, i) => {
    const [power, fraction] = [(bits >> width) & top, bits % (1 << width)];
    const unit = units[power] ?? (fraction ? NaN : Infinity);
    floats[i] = (bits >> 15 ? -unit : unit) * (power ? fraction + (1 << width) : fraction);
  });
  return floats;
}

/** Rounds to the nearest, and ties to even. */
export function toHalves(dtype: Half, numbers: ArrayLike<number>): Uint16Array<ArrayBuffer> {
  const { width, top, bias } = formatOf(dtype);
  return Uint16Array.from(numbers, (number) => {
    if (Number.isNaN(number)) return 0x7fff;
    const sign = number < 0 || Object.is(number, -0) ? 0x8000 : 0;
    const power = Math.min(Math.max(Math.floor(Math.log2(Math.abs(number))) + bias, 1), top);
    const units = Math.abs(number) * 2 ** (bias + width - power);
    const rounded = units % 2 === 0.5 ? Math.floor(units) : Math.round(units);
    // A fraction that overflows carries into the exponent.
    return sign | Math.min(((power - 1) << width) + rounded, top << width);
  });
}
