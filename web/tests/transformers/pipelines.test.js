// The published Transformers.js on wgk, against itself on ONNX Runtime's CPU.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import test, { after } from 'node:test';

import { build, preview } from 'vite';

import { launchChromium, readJson, ROOT, run, scratchFolder, WEB } from '../support.js';
import { writeFolders } from './folders.js';

const HERE = import.meta.dirname;
const folder = scratchFolder();
writeFolders(folder);

function inNode(device, ...options) {
  run(process.execPath, [...options, 'in-node.js', folder, device], {
    cwd: HERE,
    timeout: 600_000,
  });
  return readJson(join(folder, `${device}.json`));
}

const { runtime, ...expected } = inNode('cpu');
const actual = inNode('webgpu', '--import', join(WEB, 'dist/onnxruntime/register.js'));
const browser = await launchChromium();
after(() => browser.close());

function assertClose(got, wanted) {
  if (typeof wanted === 'number')
    return assert.ok(Math.abs(got - wanted) < 1e-5, `${got}, not ${wanted}`);
  if (typeof wanted !== 'object') return assert.equal(got, wanted);
  assert.deepEqual(Object.keys(got), Object.keys(wanted));
  for (const key of Object.keys(wanted)) assertClose(got[key], wanted[key]);
}

function assertAgrees(task, { result, logits, cacheLocations, stack }) {
  assert.ifError(expected[task].stack ?? stack);
  assertClose(result, expected[task].result);
  assertClose(logits, expected[task].logits);
  // The first step's cache is empty, and made on the host.
  const onGpu = expected[task].cacheLocations.map((_, step) => (step ? 'gpu-buffer' : 'cpu'));
  assert.deepEqual(cacheLocations, onGpu);
}

/** Builds a page, and opens it. It may fetch only from its own server. */
async function visit(t, root, alias) {
  const vite = { root, configFile: false, logLevel: 'error', publicDir: folder, appType: 'mpa' };
  Object.assign(vite, { resolve: { alias }, build: { outDir: scratchFolder(), minify: false } });
  await build(vite);
  const server = await preview(vite);
  t.after(() => server.close());
  const [address] = server.resolvedUrls.local;
  const page = await browser.newPage();
  const faults = [];
  page.setDefaultTimeout(120_000);
  page.on('pageerror', ({ message }) => faults.push(message));
  await page.route(
    ({ href }) => !href.startsWith(address),
    (route) => {
      faults.push(route.request().url());
      return route.abort();
    },
  );
  t.after(() => assert.deepEqual(faults, []));
  await page.goto(address);
  return page;
}

test('the runtimes differ, and the texts are worth comparing', () => {
  assert.match(runtime, /^1\./);
  assert.equal(actual.runtime, 'wgk');
  const written = expected['text-generation'].result[0].generated_text[1].content;
  for (const text of [written, expected['automatic-speech-recognition'].result.text]) {
    assert.ok(new Set(text).size >= 3, text);
  }
});

for (const task of Object.keys(expected)) {
  test(`${task} agrees in Node`, () => assertAgrees(task, actual[task]));
}

test('text and features agree in Chromium, with one alias', async (t) => {
  const page = await visit(t, HERE, {
    'onnxruntime-web/webgpu': join(WEB, 'dist/onnxruntime/index.js'),
  });
  for (const task of ['text-generation', 'feature-extraction']) {
    assertAgrees(task, await page.evaluate((name) => globalThis.perform(name, 'webgpu'), task));
  }
});

test('the chat example writes the same text', async (t) => {
  const page = await visit(t, join(ROOT, 'examples/chat'), {
    wgk: join(WEB, 'dist/index.js'),
    '@huggingface': join(HERE, 'node_modules/@huggingface'),
  });
  await page.setInputFiles('#folder', join(folder, 'llama'));
  await page.fill('#length', '12');
  for (const question of ['once upon a time', 'and then']) {
    await page.fill('#question', question);
    await page.press('#question', 'Enter');
  }
  await page.locator('#controls:enabled').waitFor();
  const replies = await page.locator('.assistant').allTextContents();
  assert.equal(replies[0], expected['text-generation'].result[0].generated_text[1].content);
  assert.ok(replies[1].length > 0);
  assert.match(await page.textContent('#status'), /tokens a second/);
});
