import type { Engine } from './engine.js';
import { WgkError } from './error.js';
import type { Profiler } from './native.js';

/** The device's time for one node, with the nodes that were fused into it. */
export interface NodeTime {
  name: string;
  op: string;
  microseconds: number;
}

/** Browsers round timestamps to about 100 µs, so a quick step is repeated to fill this many. */
const SAMPLE_MICROSECONDS = 2000;
const MOST_REPEATS = 200;

type Run = (profiler: Profiler) => Promise<void>;

/** Each step of one run, in order. A step beyond `repeats` runs once. */
async function timeSteps(engine: Engine, run: Run, repeats: number[]): Promise<NodeTime[]> {
  const timers: Promise<number>[][] = [];
  const names: { name: string; op: string }[] = [];
  try {
    await run({
      nextStep: () => repeats[timers.push((engine.timers = [])) - 1] ?? 1,
      name: (name, op) => names.push({ name, op }),
    });
  } finally {
    engine.timers = undefined;
    await Promise.allSettled(timers.flat());
  }
  const parts = await Promise.all(timers.map((step) => Promise.all(step)));
  return names.map((named, i) => {
    const sum = parts[i]?.reduce((a, b) => a + b) ?? 0;
    return { ...named, microseconds: sum / (repeats[i] ?? 1) };
  });
}

/** Nothing can wait inside a run, so a first one finds how often the second repeats each step. */
export async function profile(engine: Engine, run: Run): Promise<NodeTime[]> {
  if (!engine.backend.device.features.has('timestamp-query')) {
    throw new WgkError('unsupported', 'profile needs a device with the feature timestamp-query');
  }
  const repeats = (await timeSteps(engine, run, [])).map(({ microseconds }) =>
    Math.min(Math.ceil(SAMPLE_MICROSECONDS / Math.max(microseconds, 1)), MOST_REPEATS),
  );
  const nodes = new Map<string, NodeTime>();
  for (const step of await timeSteps(engine, run, repeats)) {
    const key = `${step.op} ${step.name}`;
    nodes.set(key, {
      ...step,
      microseconds: step.microseconds + (nodes.get(key)?.microseconds ?? 0),
    });
  }
  return [...nodes.values()];
}
