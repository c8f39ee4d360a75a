// What `npm pack` makes, installed in a fresh project.

import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test, { after } from 'node:test';
import { gzipSync } from 'node:zlib';

import { build, createServer, preview } from 'vite';

import { pooledSizeModel, smallModel } from './onnx.js';
import { launchChromium, ROOT, run, scratchFolder, WEB } from './support.js';

const root = scratchFolder();
const inProject = (program, ...words) => run(program, words, { cwd: root });
cpSync(join(import.meta.dirname, 'consumer'), root, { recursive: true });
writeFileSync(join(root, 'package.json'), '{ "private": true, "type": "module" }');
const [{ filename, version }] = JSON.parse(
  inProject('npm', 'pack', WEB, '--json', '--silent', '--ignore-scripts'),
);
inProject('npm', 'install', filename, '--prefer-offline', '--ignore-scripts', '--no-audit');

const vite = { root, logLevel: 'error' };
await build(vite);
const built = await preview(vite);
const browser = await launchChromium();
after(() => Promise.all([built.close(), browser.close()]));

async function resultsAt(server, prepare) {
  const page = await browser.newPage();
  if (prepare) await page.addInitScript(prepare);
  await page.goto(server.resolvedUrls.local[0]);
  const result = (id) => page.locator(`#${id}:not(:empty)`).textContent({ timeout: 120_000 });
  const results = { page: await result('page'), worker: await result('worker') };
  await page.close();
  return results;
}

const SQUARES = { page: '5,11,11,25', worker: '5,11,11,25' };

test('it runs in a page and in a worker, built by Vite', async () => {
  assert.deepEqual(await resultsAt(built), SQUARES);
});

test('it runs from Vite’s development server', async (t) => {
  const server = await (await createServer(vite)).listen();
  t.after(() => server.close());
  assert.deepEqual(await resultsAt(server), SQUARES);

  await t.test('a layer whose reference browsers lack gives its constant on the GPU', async () => {
    const page = await browser.newPage();
    await page.goto(server.resolvedUrls.local[0]);
    const program = `import('/run.js').then(({ run }) => run([${pooledSizeModel().join()}]))`;
    assert.deepEqual(await page.evaluate(program), [0, 0, 0, 0]);
    await page.close();
  });
});

test('a browser without WebGPU, or without an adapter, is told what to do', async () => {
  const without = await resultsAt(built, () => delete Navigator.prototype.gpu);
  assert.match(without.page, /^no_device: this browser has no WebGPU. Use a current/);
  const blocked = await resultsAt(built, () => (navigator.gpu.requestAdapter = async () => null));
  assert.match(blocked.page, /^no_device: WebGPU found no adapter. Turn on/);
});

test('a host that sends something else for the module is named as the cause', async () => {
  const send = (body) => `{
    const real = fetch;
    window.fetch = async (url) => { const bytes = await (await real(url)).arrayBuffer(); return ${body}; };
  }`;
  const faults = {
    'new Response("", { status: 404 })': /cannot load wgk's WebAssembly: .*status 404/,
    'new Response("<!doctype html><p>Not found")': /it is not wgk's \.lzma file/,
    'new Response(bytes.slice(0, 1000))': /cut short/,
  };
  for (const [body, message] of Object.entries(faults)) {
    assert.match((await resultsAt(built, send(body))).page, message);
  }
});

test('it carries its licence, and the notice of what is compiled into it', () => {
  for (const name of ['LICENSE', 'NOTICE']) {
    const installed = join(root, 'node_modules/wgk/dist', name);
    assert.equal(readFileSync(installed, 'utf8'), readFileSync(join(ROOT, name), 'utf8'));
  }
  for (const name of ['emscripten', 'musl', 'libcxx', 'fmt', 'protozero']) {
    const licence = join(root, 'node_modules/wgk/dist/licenses', `${name}.txt`);
    assert.match(readFileSync(licence, 'utf8'), /"AS\s+IS"/);
  }
});

test('a page downloads at most 600 KB, gzipped', (t) => {
  const assets = join(root, 'dist/assets');
  const files = readdirSync(assets).filter((name) => !name.startsWith('worker'));
  const bytes = files.reduce(
    (sum, name) => sum + gzipSync(readFileSync(join(assets, name))).length,
    0,
  );
  t.diagnostic(`${bytes} bytes in ${files.join(', ')}`);
  assert.ok(files.some((name) => name.endsWith('.lzma')));
  assert.ok(bytes <= 600_000, `${bytes} bytes`);
});

test('its types accept a program, and catch its mistakes', () => {
  const options = ['--strict', '--noEmit', '--target', 'esnext', '--module', 'nodenext'];
  assert.equal(inProject(join(WEB, 'node_modules/.bin/tsc'), ...options, 'square.ts'), '');
});

test('it installs the wgk command', () => {
  const command = join(root, 'node_modules/.bin/wgk');
  assert.match(inProject(command, 'devices'), /^0: .*\n +Dawn/m);
  assert.equal(inProject(command, '--version'), `wgk ${version}\n`);
});

test('one import makes it stand in for onnxruntime-node', () => {
  const program = `const ort = require('onnxruntime-node');
    import('wgk/onnxruntime').then(({ Tensor }) => console.log(Tensor === ort.Tensor));`;
  writeFileSync(join(root, 'switch.cjs'), program);
  const words = ['--import', 'wgk/onnxruntime/register', 'switch.cjs'];
  assert.equal(inProject(process.execPath, ...words), 'true\n');
});

test('it runs in a worker thread of Node', () => {
  const program = `import { open } from 'wgk';
    const gpu = await open();
    console.log(...(await gpu.reduceProd(gpu.upload(Int32Array.of(6, 7))).read()));
    gpu.dispose();`;
  writeFileSync(join(root, 'thread.js'), program);
  const output = inProject(process.execPath, '--eval', 'new worker_threads.Worker("./thread.js")');
  assert.match(output, /^42$/m);
});

test('the JavaScript examples of the docs run', () => {
  writeFileSync(join(root, 'model.onnx'), smallModel());
  const pages = ['.', 'docs'].flatMap((folder) =>
    readdirSync(join(ROOT, folder)).map((name) => join(folder, name)),
  );
  const ran = [];
  for (const page of pages.filter((name) => name.endsWith('.md'))) {
    const blocks = readFileSync(join(ROOT, page), 'utf8').matchAll(/^```js\n(.*?)^```$/gms);
    // A page's blocks make one program. `console.log(x); // text` must print that text.
    const program = Array.from(blocks, ([, code]) => code).join('\n');
    if (!program) continue;
    writeFileSync(join(root, 'example.js'), program);
    const output = inProject(process.execPath, 'example.js');
    for (const [, text] of program.matchAll(/^console\.log\(.*; +\/\/ (.*)$/gm)) {
      assert.ok(output.includes(text), `${page} promises ${text}, but printed:\n${output}`);
    }
    ran.push(page);
  }
  assert.ok(ran.includes('docs/web.md'));
});
