import type { Peak, Report } from './commands.js';

const threeDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

/** In the largest of `units` that leaves at least 1. */
function scaled(amount: number, step: number, units: string[]): string {
  const [unit = '', ...larger] = units;
  if (amount >= step && larger.length > 0) return scaled(amount / step, step, larger);
  return `${threeDigits.format(amount)} ${unit}`;
}

export const duration = (us: number): string => scaled(us, 1000, ['µs', 'ms', 's']);
export const byteSize = (bytes: number): string => scaled(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB']);
export const counted = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : 's'}`;

export const PEAKS = {
  copy: { title: 'Memory', key: 'copy_gb_s', units: ['MB/s', 'GB/s', 'TB/s'] },
  fma: { title: 'Arithmetic', key: 'fma_gflop_s', units: ['MFLOP/s', 'GFLOP/s', 'TFLOP/s'] },
  tensor: {
    title: 'Tensor cores',
    key: 'tensor_gflop_s',
    units: ['MFLOP/s', 'GFLOP/s', 'TFLOP/s'],
  },
} as const;

/** A fraction of one of the device's peaks. Empty where that was not measured. */
export function rate({ peaks }: Report, peak: Peak, fraction = 1): string {
  const { key, units } = PEAKS[peak];
  return peaks?.[key] ? scaled(1000 * peaks[key] * fraction, 1000, [...units]) : '';
}
