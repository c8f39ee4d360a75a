import assert from 'node:assert/strict';
import test, { after } from 'node:test';

import { open } from 'wgk';

import { lookupModel, loopModel, restackModel, smallModel, WEIGHTS } from './onnx.js';
import './support.js';

const gpu = await open();
after(() => gpu.dispose());

async function apply(model, values) {
  const x = gpu.upload(Float32Array.from(values), [values.length / 2, 2]);
  const { y } = model.run({ x });
  const reading = y.read();
  x.dispose();
  y.dispose();
  return [...(await reading)];
}

test('a model runs with any number of rows, and gives its memory back', async () => {
  const model = gpu.load(smallModel().buffer);
  assert.deepEqual(model.inputs, [{ name: 'x', dtype: 'float32', shape: [-1, 2] }]);
  assert.deepEqual(await apply(model, [1, 1]), [4, 6]);
  assert.deepEqual(await apply(model, [1, 0, 0, 2]), [1, 2, 6, 8]);
  model.dispose();
  assert.equal(gpu.memory().liveBytes, 0);
  assert.throws(() => model.run({}), /this Model is disposed/);
});

test('external data comes from the caller', async () => {
  const model = gpu.load(smallModel('w.bin'), { externalData: { 'w.bin': WEIGHTS } });
  assert.deepEqual(await apply(model, [2, 0]), [2, 4]);
  assert.throws(() => gpu.load(smallModel('w.bin')), /w\.bin/);
});

test('a wrong model or input is refused', () => {
  const refused = { name: 'WgkError', kind: 'invalid_argument' };
  assert.throws(() => gpu.load(smallModel().subarray(0, 40)), refused);
  assert.throws(() => gpu.load('model.onnx'), /expected an ArrayBuffer or a Uint8Array/);
  const model = gpu.load(smallModel());
  assert.throws(() => model.run({ z: gpu.upload(Float32Array.of(1)) }), /has no input "z"/);
  assert.throws(() => model.run({ x: '12' }), /input "x" is "12"; expected a Tensor/);
});

test('ports name their free sizes', () => {
  assert.deepEqual(gpu.load(smallModel()).inputs[0].sizeNames, ['rows', null]);
});

// Longer than one write to the device.
const TABLE = Float32Array.from({ length: 1_100_001 }, (_, i) => i);
const PLACES = [0, 2 ** 20 - 1, 2 ** 20, 1_100_000];

async function assertLooksUp(model) {
  const { y, v } = model.run({ at: gpu.upload(BigInt64Array.from(PLACES, BigInt)) });
  assert.deepEqual([...(await y.read())], PLACES);
  for (const each of [y, v, model]) each.dispose();
}

/** Odd sizes, so that chunks end inside headers and inside numbers. */
async function* trickle(bytes) {
  for (let at = 0, size = 1; at < bytes.length; at += size, size = at < 200 ? 1 : 99_991) {
    yield bytes.subarray(at, at + size);
  }
}

test('a model loads from bytes, a stream, a Blob or a Response', async () => {
  const file = lookupModel(TABLE);
  await assertLooksUp(gpu.load(file));
  for (const source of [file, trickle(file), new Blob([file]), new Response(file)]) {
    await assertLooksUp(await gpu.loadAsync(source));
  }
});

test('external data streams in too', async () => {
  const file = lookupModel(TABLE, 'w.bin');
  const data = Buffer.concat([Buffer.alloc(3), Buffer.from(TABLE.buffer)]);
  await assertLooksUp(gpu.load(file, { externalData: { 'w.bin': data } }));
  await assertLooksUp(await gpu.loadAsync(file, { externalData: { 'w.bin': trickle(data) } }));
  const small = await gpu.loadAsync(smallModel('w'), { externalData: { w: new Blob([WEIGHTS]) } });
  assert.deepEqual(await apply(small, [2, 0]), [2, 4]);
  const short = { externalData: { 'w.bin': data.subarray(1) } };
  await assert.rejects(gpu.loadAsync(file, short), /"w.bin": it holds 4400006 bytes.*cut short/);
});

test('a load that fails leaves nothing on the device', async () => {
  const [file, before] = [lookupModel(TABLE), gpu.memory().liveBytes];
  assert.throws(() => gpu.load(file.subarray(0, 2e6)), /cut short/);
  await assert.rejects(gpu.loadAsync(trickle(file.subarray(0, 2e6))), /cut short/);
  await assert.rejects(gpu.loadAsync(new Response('', { status: 404 })), /HTTP 404/);
  await assert.rejects(gpu.loadAsync(new Blob(['<html>'])), /it is a web page/);
  await assert.rejects(gpu.loadAsync(file, { signal: AbortSignal.abort() }), {
    name: 'AbortError',
  });
  assert.equal(gpu.memory().liveBytes, before);
});

test('outputs can be chosen, and go into your own tensors', async () => {
  const model = gpu.load(lookupModel(Float32Array.of(5, 6)));
  const [at, v] = [gpu.upload(BigInt64Array.of(1n)), gpu.upload(Float32Array.of(0))];
  const results = model.run({ at }, { outputs: ['v'], out: { v } });
  assert.deepEqual(Object.keys(results), ['v']);
  assert.equal(results.v, v);
  assert.deepEqual([...(await v.read())], [-6]);
  assert.throws(() => model.run({ at }, { outputs: 'v' }), /expected a list/);
});

test('a model that must wait runs asynchronously', async () => {
  const model = gpu.load(loopModel());
  const x = gpu.neg(gpu.upload(Float32Array.of(-1)));
  const inputs = { x, limit: gpu.upload(Float32Array.of(100)) };
  assert.throws(() => model.run(inputs), { kind: 'unsupported', message: /use runAsync/ });
  const both = await Promise.all([model.runAsync(inputs), model.runAsync({ ...inputs, limit: x })]);
  assert.deepEqual(await Promise.all(both.map(async ({ y }) => (await y.read())[0])), [128, 2]);
});

test('a signal ends a loop that never would', async () => {
  const x = gpu.upload(Float32Array.of(0, 0));
  const running = gpu
    .load(loopModel(false))
    .runAsync({ x, limit: x }, { signal: AbortSignal.timeout(200) });
  await assert.rejects(running, { name: 'TimeoutError' });
});

test('plain numbers take the dtype of their input', async () => {
  const { v } = gpu.load(lookupModel(Float32Array.of(5, 6))).run({ at: [[1, 0]] });
  assert.deepEqual(await v.toArray(), [[-6, -5]]);
});

test('after warm, a run compiles nothing', async (t) => {
  const fresh = await open({ device: gpu.device });
  t.after(() => fresh.dispose());
  const compile = t.mock.method(gpu.device, 'createShaderModule');
  const model = fresh.load(smallModel());
  await model.warm({ x: [3, 2] });
  assert.ok(compile.mock.callCount() > 0);
  compile.mock.resetCalls();
  const { y } = model.run({ x: Array(3).fill([1, 1]) });
  assert.deepEqual(await y.toArray(), Array(3).fill([4, 6]));
  assert.equal(compile.mock.callCount(), 0);
  await assert.rejects(fresh.load(loopModel()).warm(), /"x" has no declared rank/);
});

test('profile times each node, and a larger input takes longer', async () => {
  const before = gpu.memory().liveBytes;
  const model = gpu.load(smallModel());
  const [many] = await model.profile({ x: [100_000, 2] });
  assert.equal(many.op, 'Gemm');
  // The best of several counts, since other programs share the processor.
  const few = [];
  while (few.length < 4) few.push((await model.profile())[0].microseconds);
  assert.ok(Math.min(...few) > 0 && many.microseconds > 3 * Math.min(...few), `${few}`);
  model.dispose();
  assert.equal(gpu.memory().liveBytes, before);

  const inputs = { x: gpu.neg(gpu.upload([-1])), limit: gpu.upload([5]) };
  const times = await gpu.load(loopModel()).profile(inputs);
  assert.ok(times.length > 0 && times.length <= 2 && times.every((node) => node.microseconds > 0));
});

test('sequences of tensors and of sizes need no wait', async () => {
  const x = gpu.upload(Float32Array.of(1, 2, 3, 4, 5, 6), [3, 2]);
  const { y, sizes } = gpu.load(restackModel()).run({ x });
  assert.deepEqual(y.shape, [1, 3, 2]);
  assert.deepEqual([...(await y.read())], [1, 2, 3, 4, 5, 6]);
  assert.deepEqual(sizes.shape, [1, 2]);
  assert.deepEqual([...(await sizes.read())], [3n, 2n]);
});
