// Times the models that ort_webgpu.py names on standard input, one JSON line each way.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import process from 'node:process';
import readline from 'node:readline';

const ort = createRequire(`${process.cwd()}/`)('onnxruntime-node');
const MOST_SAMPLES = 5;
const MOST_MILLISECONDS = 150;

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** @param {string} model @param {object} options */
const open = (model, options = {}) =>
  ort.InferenceSession.create(model, {
    executionProviders: ['webgpu'],
    graphOptimizationLevel: 'disabled',
    logSeverityLevel: 3,
    ...options,
  });

const heater = await open(process.argv[2]);

/** @param {number} milliseconds */
async function holdClock(milliseconds) {
  const end = Date.now() + milliseconds;
  do await heater.run({});
  while (Date.now() < end);
}

/** @param {string} model @param {number} calls */
async function wallMicroseconds(model, calls) {
  const session = await open(model);
  await session.run({});
  await holdClock(100);
  const samples = [];
  for (let spent = 0; samples.length < MOST_SAMPLES && spent < MOST_MILLISECONDS; ) {
    await holdClock(0);
    const start = performance.now();
    await session.run({});
    samples.push(performance.now() - start);
    spent += samples[samples.length - 1];
  }
  await session.release();
  return (1000 * median(samples)) / calls;
}

/**
 * By the provider's profiler, which puts timestamps around each kernel.
 * @param {string} model @param {number} calls
 */
async function loneMicroseconds(model, calls) {
  const folder = fs.mkdtempSync(`${model}.profile`);
  process.chdir(folder);
  const session = await open(model, { enableProfiling: true, profileFilePrefix: 'run' });
  await holdClock(100);
  await session.run({});
  session.endProfiling();
  await session.release();
  /** @type {{cat: string, name: string, dur: number}[]} */
  const events = JSON.parse(fs.readFileSync(path.join(folder, fs.readdirSync(folder)[0]), 'utf8'));
  const kernels = events.filter(({ cat, name }) => cat === 'Api' && !name.startsWith('done'));
  if (kernels.length < calls) throw new Error('it does not run on the GPU');
  const each = Math.floor(kernels.length / calls);
  const totals = Array.from({ length: calls }, (_, call) =>
    kernels.slice(call * each, (call + 1) * each).reduce((sum, { dur }) => sum + dur, 0),
  );
  return median(totals);
}

await holdClock(500);
for await (const line of readline.createInterface({ input: process.stdin })) {
  const { model, calls } = JSON.parse(line);
  let answer;
  try {
    answer = {
      lone_us: await loneMicroseconds(model, calls),
      wall_us: await wallMicroseconds(model, calls),
    };
  } catch (error) {
    answer = { error: String(error) };
  }
  fs.writeSync(1, `${JSON.stringify(answer)}\n`);
}
process.exit(0);
