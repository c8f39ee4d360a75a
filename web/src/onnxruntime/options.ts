import { refuse, shown } from '../error.js';
import { warn, warnOfUnknown } from '../hints.js';
import type { Port, Source } from '../index.js';

export type Location = 'cpu' | 'cpu-pinned' | 'gpu-buffer';

export interface SessionOptions {
  [ignored: string]: unknown;
  /** Only a provider's `device` counts. */
  executionProviders?: readonly (string | { [ignored: string]: unknown; device?: GPUDevice })[];
  /** A string is both the model's name for a file and where to find it. */
  externalData?: readonly (string | { path: string; data: Source })[];
  preferredOutputLocation?: Location | Readonly<Record<string, Location>>;
}

/** These change no result. */
const IGNORED = [
  'enableCpuMemArena',
  'enableGraphCapture',
  'enableMemPattern',
  'executionMode',
  'extra',
  'freeDimensionOverrides',
  'graphOptimizationLevel',
  'interOpNumThreads',
  'intraOpNumThreads',
  'logId',
  'logSeverityLevel',
  'logVerbosityLevel',
  'profileFilePrefix',
];
/** These would make something that the caller then misses. */
const LOST = ['enableProfiling', 'optimizedModelFilePath'];
const USED = ['executionProviders', 'externalData', 'preferredOutputLocation'];

export function checkOptions(options: SessionOptions): void {
  warnOfUnknown('InferenceSession', options, [...USED, ...LOST, ...IGNORED]);
  for (const name of LOST) if (options[name]) warn(`InferenceSession: ${name} is not supported`);
}

export function deviceIn({ executionProviders = [] }: SessionOptions): GPUDevice | undefined {
  return executionProviders.flatMap((each) =>
    typeof each === 'string' ? [] : (each.device ?? []),
  )[0];
}

export function externalDataIn({ externalData = [] }: SessionOptions): Record<string, Source> {
  return Object.fromEntries(
    externalData.map((file) => (typeof file === 'string' ? [file, file] : [file.path, file.data])),
  );
}

/** The names of the outputs that stay on the GPU. */
export function residentIn(options: SessionOptions, outputs: readonly Port[]): Set<string> {
  const { preferredOutputLocation: preferred = 'cpu' } = options;
  const names = outputs.map(({ name }) => name);
  const locations =
    typeof preferred === 'string'
      ? names.map((name) => [name, preferred])
      : Object.entries(preferred);
  const resident = new Set<string>();
  for (const [name = '', location = ''] of locations) {
    if (!['cpu', 'cpu-pinned', 'gpu-buffer'].includes(location)) {
      refuse(`preferredOutputLocation is ${shown(location)}; expected "cpu" or "gpu-buffer"`);
    }
    if (location === 'gpu-buffer') resident.add(name);
  }
  return resident;
}
