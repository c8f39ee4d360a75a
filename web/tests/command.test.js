// The wgk command in Node. The native command's tests cover what the two share.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import test from 'node:test';

import { assertAllPass, caseCount, COMMAND, EXTRA_FILES, gemmCase, OWN_FILES } from './support.js';
import { readJson, ROOT, run, scratchFolder, wgk } from './support.js';

const folder = scratchFolder();
const report = join(folder, 'report.json');

function caseFile(name, ...cases) {
  writeFileSync(join(folder, name), JSON.stringify({ cases }));
  return join(folder, name);
}

const small = caseFile('Gemm.bench.json', gemmCase());

test('every test case passes through Dawn', () => {
  const files = [...OWN_FILES, ...EXTRA_FILES];
  wgk(['test', ...files, '--device', 'gpu', '--json', report]);
  assertAllPass(readJson(report), caseCount(files));
});

test('tensor cores take edges and padded factors, whole and split', (context) => {
  wgk(['devices', '--json', report]);
  if (!readJson(report).devices[0].tensor_cores) return context.skip('the adapter has none');
  const tile = 'tensor EDGES=3 TILE_M=32 TILE_N=32 TILE_K=32';
  const plans = [`${tile} PAD=0 SPLIT_K=2 BUFFERS=2`, `${tile} PAD=1 SPLIT_K=1`];
  const options = plans.flatMap((plan) => ['--variant', plan]);
  wgk(['test', ...OWN_FILES, '--filter', '^edges_', ...options, '--json', report]);
  const { cases } = readJson(report);
  assert.ok(cases.every(({ status, tunables }) => status === 'pass' && tunables.EDGES === 3));
  assert.ok(cases.some(({ tunables }) => tunables.PAD === 1));
});

test('the widest tensor-core tile gives right results', (context) => {
  wgk(['devices', '--json', report]);
  if (!readJson(report).devices[0].tensor_cores) return context.skip('the adapter has none');
  const half = (...shape) => ({ dtype: 'float16', shape });
  const file = caseFile('Gemm.test.json', { inputs: { A: half(150, 72), B: half(72, 264) } });
  const plan = 'tensor TILE_M=128 TILE_N=256 TILE_K=32 PART_M=64 PART_N=32 SPLIT_K=1';
  assert.match(wgk(['test', file, '--variant', plan]), /^1 passed, 0 failed/m);
});

test('devices lists the adapter, under the restrictions asked for', () => {
  wgk(['devices', '--limits', 'default', '--without', 'subgroups', '--json', report]);
  const [device] = readJson(report).devices;
  assert.equal(device.implementation, 'Dawn');
  assert.equal(device.limits.workgroup_bytes, 16384);
  assert.equal(device.tensor_cores, false);
  assert.ok(!device.features.includes('subgroups'));
});

test('bench writes the report that the native command does', () => {
  const native = resolve(ROOT, process.env.WGK_BUILD ?? 'build', 'wgk');
  const nativeReport = join(folder, 'native.json');
  run(native, ['bench', small, '--json', nativeReport]);
  wgk(['bench', small, '--json', report]);
  const [ours, theirs] = [readJson(report), readJson(nativeReport)];
  assert.deepEqual(Object.keys(ours), Object.keys(theirs));
  assert.deepEqual(Object.keys(ours.cases[0]), Object.keys(theirs.cases[0]));
  assert.ok(ours.cases[0].gpu_us > 0 && ours.peaks.copy_gb_s > 0);
  assert.equal(ours.peaks.tensor_gflop_s > 0, ours.device.tensor_cores);
  assert.match(wgk(['compare', nativeReport, report]), /geometric mean/);
});

test('explain prints the plan and its shader', () => {
  assert.match(wgk(['explain', small, '--wgsl']), /variant .*@compute/s);
});

test('fuzz checks random calls', () => {
  const output = wgk(['fuzz', '--op', 'Concat', '--count', '3', '--out', folder]);
  assert.match(output, /^[1-9]\d* passed, 0 failed/m);
});

test('a tensor of several transfers arrives whole', () => {
  const input = { dtype: 'int8', shape: [17_000_001] };
  const large = { attrs: { axis: 0 }, inputs: { a: input, b: { dtype: 'int8', shape: [2] } } };
  assert.match(wgk(['test', caseFile('Concat.test.json', large)]), /1 passed, 0 failed/);
});

test('the status tells a failed case from bad input', () => {
  const outputs = { Y: { dtype: 'float32', shape: [5, 4], data: { kind: 'constant', value: 99 } } };
  assert.match(
    wgk(['test', caseFile('Gemm.test.json', gemmCase({ outputs }))], { status: 1 }),
    /FAIL/,
  );
  assert.match(wgk(['test', join(folder, 'missing')], { status: 2 }), /cannot read it/);
  assert.match(wgk(['test', small, '--device', '7'], { status: 2 }), /there is no adapter 7/);
});

test('an interrupted tune keeps its best, where the library looks for it', async () => {
  const env = { ...process.env, WGK_TUNING: join(folder, 'tuné/tuning.json') };
  const tuner = spawn(process.execPath, [COMMAND, 'tune', small, '--budget', '500'], { env });
  tuner.stdout.on('data', (text) => {
    if (/tuning file/.test(text)) setTimeout(() => tuner.kill('SIGINT'), 200);
  });
  assert.deepEqual(await once(tuner, 'exit'), [0, null]);

  // A stale entry draws a warning only from a library that finds it for the call.
  const table = readJson(env.WGK_TUNING);
  table.entries[0].driver = 'an older one';
  writeFileSync(env.WGK_TUNING, JSON.stringify(table));
  const program = `import { open } from 'wgk';
    const gpu = await open();
    await gpu.warm('Gemm', [[5, 8], [8, 4]].map((shape) => ({ shape, dtype: 'float32' })));`;
  const words = ['--input-type=module', '--eval', program];
  const output = run(process.execPath, words, { env, cwd: import.meta.dirname });
  assert.match(output, /the tuning file is from another driver/);
});
