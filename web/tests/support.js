import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

import { chromium } from 'playwright-core';

export const WEB = resolve(import.meta.dirname, '..');
export const ROOT = resolve(WEB, '..');
export const COMMAND = join(WEB, 'dist/node/cli.js');

process.env.WGK_TUNING = 'off';

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'wgk-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

function testFilesIn(path) {
  if (!statSync(path).isDirectory()) return [path];
  const names = readdirSync(path, { recursive: true }).filter((name) => name.endsWith('test.json'));
  return names.sort().map((name) => join(path, name));
}

export const OWN_FILES = testFilesIn(join(ROOT, 'src/ops'));
export const EXTRA_FILES = (process.env.EXTRA_CASES ?? '')
  .split(' ')
  .filter(Boolean)
  .flatMap((path) => testFilesIn(resolve(ROOT, path)));

export const caseCount = (files) => files.reduce((n, file) => n + readJson(file).cases.length, 0);

/** Gives the standard output and error, once the status is as expected. */
export function run(program, words, { status = 0, env, ...options } = {}) {
  const ran = spawnSync(program, words, {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    env: { ...process.env, ...env },
    ...options,
  });
  assert.ifError(ran.error);
  const output = ran.stdout + ran.stderr;
  assert.equal(ran.status, status, output.replace(/^\[.*\] pass .*\n/gm, ''));
  return output;
}

export const wgk = (words, options) => run(process.execPath, [COMMAND, ...words], options);

/** Every case passed, on the GPU unless it says otherwise. Only a missing feature excuses one. */
export function assertAllPass(report, count) {
  const excused = ({ status, reason }) => status === 'skip' && /^the case requires/.test(reason);
  const wrong = report.cases.filter((each) => each.status !== 'pass' && !excused(each));
  assert.deepEqual(
    wrong.map(({ op, name, reason }) => `${op} ${name}: ${reason}`),
    [],
  );
  assert.equal(report.cases.length, count);
  for (const each of report.cases) {
    assert.ok(each.ran_on === 'gpu' || /skipGpu/.test(each.note), each.name);
  }
}

export function launchChromium() {
  return chromium.launch({
    executablePath: join(ROOT, '.deps/chromium/run'),
    args: [
      '--enable-unsafe-webgpu',
      '--use-webgpu-adapter=swiftshader',
      // Dawn then clears workgroup memory in a loop. SwiftShader's own way doubles its compile time.
      '--disable-dawn-features=use_vulkan_zero_initialize_workgroup_memory_extension',
    ],
  });
}

export function gemmCase(fields = {}) {
  const input = (shape) => ({ dtype: 'float32', shape });
  return { name: 'small', inputs: { A: input([5, 8]), B: input([8, 4]) }, ...fields };
}
