// Models from paths and URLs.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, readFile, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import test, { after } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';

import { open } from 'wgk';

import { lookupModel, smallModel, WEIGHTS } from './onnx.js';
import { scratchFolder } from './support.js';

const root = scratchFolder();
const folder = join(root, 'model');
mkdirSync(join(folder, 'data'), { recursive: true });
const NAME = 'data/w #1.bin';
for (const name of [NAME, '../outside.bin']) writeFileSync(join(folder, name), WEIGHTS);

function saved(name, location) {
  writeFileSync(join(folder, name), smallModel(location));
  return join(folder, name);
}

const server = createServer(({ url }, response) => {
  const [path, query] = url.split('?');
  if (query === 'stall') return response.write(smallModel().subarray(0, 9));
  if (query === 'moved') return response.writeHead(302, { location: '/store' }).end();
  if (path === '/store') return response.end(smallModel(NAME));
  readFile(join(root, decodeURIComponent(path)), (error, bytes) => {
    if (error) return response.writeHead(404).end();
    if (query === 'gzip') response.setHeader('content-encoding', 'gzip');
    response.end(query === 'gzip' ? gzipSync(bytes) : bytes);
  });
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const urlOf = (name) => `http://127.0.0.1:${server.address().port}/model/${name}`;

const gpu = await open();
after(() => {
  gpu.dispose();
  server.close().closeAllConnections();
});

test('external data is found beside a path, a URL or a Response', async () => {
  const [path, url] = [saved('net.onnx', `./${NAME}`), urlOf('net.onnx')];
  const sources = [path, pathToFileURL(path), url, new URL(url), await fetch(url), `${url}?moved`];
  for (const source of sources) {
    const { y } = (await gpu.loadAsync(source)).run({ x: [[2, 0]] });
    assert.deepEqual(await y.toArray(), [[2, 4]]);
  }
});

test('a file that is missing, or outside the folder, is refused by name', async () => {
  symlinkSync(join(root, 'outside.bin'), join(folder, 'link.bin'));
  const refusals = [
    [join(folder, 'none.onnx'), /none.onnx\) could not be read: ENOENT/],
    [folder, /it is a folder/],
    [urlOf('none.onnx'), /none.onnx\) could not be read: HTTP 404/],
    [saved('lacks.onnx', 'gone.bin'), /"gone.bin" could not be read: ENOENT/],
    [urlOf('lacks.onnx'), /"gone.bin" could not be read: HTTP 404/],
    [saved('up.onnx', '../outside.bin'), /outside the model's folder/],
    [urlOf('up.onnx'), /outside the model's folder/],
    [saved('linked.onnx', 'link.bin'), /outside the model's folder/],
  ];
  for (const [source, message] of refusals) {
    await assert.rejects(gpu.loadAsync(source), { name: 'WgkError', message });
  }
});

const LARGE = lookupModel(new Float32Array(2_500_000));

test('progress counts each file up to its size', async () => {
  const reports = [];
  const onProgress = (report) => reports.push(report);
  await gpu.loadAsync(saved('net.onnx', NAME), { onProgress });
  const { length } = smallModel(NAME);
  assert.deepEqual(reports.splice(0), [
    { file: undefined, loaded: length, total: length },
    { file: NAME, loaded: 16, total: 16 },
  ]);
  writeFileSync(join(folder, 'large.onnx'), LARGE);
  for (const [query, total] of [['', LARGE.length], ['?gzip']]) {
    await gpu.loadAsync(urlOf(`large.onnx${query}`), { onProgress });
    assert.deepEqual(reports.pop(), { file: undefined, loaded: LARGE.length, total: LARGE.length });
    assert.ok(reports.length > 1);
    assert.ok(reports.splice(0).every((report) => report.total === total));
  }
});

test('a signal ends a load whose source has gone silent', async () => {
  async function* silent() {
    yield LARGE.subarray(0, 1000);
    await new Promise(() => undefined);
  }
  const before = gpu.memory().liveBytes;
  for (const source of [urlOf('net.onnx?stall'), silent()]) {
    const control = new AbortController();
    const onProgress = () => setTimeout(() => control.abort());
    const loading = gpu.loadAsync(source, { onProgress, signal: control.signal });
    await assert.rejects(loading, { name: 'AbortError' });
  }
  assert.equal(gpu.memory().liveBytes, before);
});

test('a load from memory lets other work in', async () => {
  const events = [];
  const { port1, port2 } = new MessageChannel();
  port1.once('message', () => events.push('other work'));
  function onProgress() {
    port2.postMessage(null);
    events.push('progress');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 25);
  }
  await gpu.loadAsync(LARGE, { onProgress });
  port1.close();
  assert.deepEqual(events, ['progress', 'other work', 'progress', 'progress']);
});
