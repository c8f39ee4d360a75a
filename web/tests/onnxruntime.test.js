import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test, { after } from 'node:test';

import ort, { InferenceSession, Tensor } from 'wgk/onnxruntime';

import { lookupModel, loopModel, model, node, smallModel, typed, WEIGHTS } from './onnx.js';
import { scratchFolder } from './support.js';

after(() => ort.env.webgpu.device.destroy());

const row = (...values) => new Tensor('float32', values, [1, 2]);
const onGpu = { preferredOutputLocation: 'gpu-buffer' };

test('a session describes its model, and runs it', async (t) => {
  const warn = t.mock.method(console, 'warn', () => undefined);
  const options = { executionProviders: ['wasm'], graphOptimizationLevel: 'all', externaldata: [] };
  const padded = Uint8Array.of(0, ...smallModel(), 0).buffer;
  const session = await InferenceSession.create(padded, 1, padded.byteLength - 2, options);
  assert.match(warn.mock.calls.map((call) => call.arguments).join(), /^[^?]* mean externalData\?$/);
  assert.deepEqual([session.inputNames, session.outputNames], [['x'], ['y']]);
  assert.deepEqual(session.inputMetadata, [
    { name: 'x', isTensor: true, type: 'float32', shape: ['rows', 2] },
  ]);
  const { y } = await session.run({ x: row(1, 1) }, { tag: 'first' });
  assert.deepEqual([y.type, y.dims, y.size, y.location], ['float32', [1, 2], 2, 'cpu']);
  assert.deepEqual(y.data, Float32Array.of(4, 6));
  await assert.rejects(session.run({ x: [1, 1] }), /input "x" is \[1, 1\]; expected a Tensor/);
  await assert.rejects(session.run({}), /input "x" is missing/);
  await session.release();
  await assert.rejects(session.run({ x: row(1, 1) }), /disposed/);
});

test('external data comes in each of ONNX Runtime’s forms', async () => {
  const path = join(scratchFolder(), 'w.bin');
  writeFileSync(path, WEIGHTS);
  for (const data of [WEIGHTS, WEIGHTS.buffer, new Blob([WEIGHTS]), path]) {
    const externalData = [{ path: './w.bin', data }];
    const session = await InferenceSession.create(smallModel('w.bin'), { externalData });
    assert.deepEqual([...(await session.run({ x: row(2, 0) })).y.data], [2, 4]);
  }
});

test('an output stays on the GPU, and feeds another session without a read', async (t) => {
  const [first, second] = await Promise.all(
    [0, 1].map(() => InferenceSession.create(smallModel(), onGpu)),
  );
  const { y } = await first.run({ x: row(1, 1) });
  assert.equal(y.location, 'gpu-buffer');
  assert.throws(() => y.data, /use getData/);
  const maps = t.mock.method(Object.getPrototypeOf(y.gpuBuffer), 'mapAsync');
  const { y: z } = await second.run({ x: y });
  y.dispose();
  assert.equal(maps.mock.callCount(), 0);
  assert.deepEqual([...(await z.getData(true))], [22, 32]);
  assert.equal(maps.mock.callCount(), 1);
  assert.deepEqual([z.location, y.location], ['cpu', 'none']);
  await assert.rejects(second.run({ x: y }), /input "x" is disposed/);
});

test('inputs and outputs may be your own buffers and arrays', async () => {
  const session = await InferenceSession.create(smallModel());
  const { device } = ort.env.webgpu;
  const [x, y] = [0, 1].map(() =>
    Tensor.fromGpuBuffer(device.createBuffer({ size: 16, usage: 0x8c }), { dims: [1, 2] }),
  );
  device.queue.writeBuffer(x.gpuBuffer, 0, Float32Array.of(1, 1));
  assert.equal((await session.run({ x }, { y })).y, y);
  const mine = row(0, 0);
  await session.run({ x: y }, { y: mine });
  assert.deepEqual([...mine.data], [22, 32]);
  await assert.rejects(
    session.run({ x }, { y: new Tensor('float32', [0]) }),
    /expected float32 \[1, 2\]/,
  );
});

test('outputs can be chosen, and a model may wait for its own values', async () => {
  const lookup = await InferenceSession.create(lookupModel(Float32Array.of(5, 6)));
  for (const fetches of [['v'], { v: null }]) {
    const outputs = await lookup.run({ at: new Tensor('int64', [1]) }, fetches);
    assert.deepEqual([Object.keys(outputs), [...outputs.v.data]], [['v'], [-6]]);
  }
  const loop = await InferenceSession.create(loopModel());
  const [x, limit] = [1, 9].map((value) => new Tensor(Float32Array.of(value)));
  assert.deepEqual([...(await loop.run({ x, limit })).y.data], [16]);
});

test('each type keeps ONNX Runtime’s layout', async () => {
  const tensors = [
    [9, new Tensor([true, false, true])],
    [10, new Tensor('float16', Uint16Array.of(0x3c00, 0xc000))],
    [22, new Tensor('int4', Uint8Array.of(0x8f, 0x07), [3])],
  ];
  const bytes = ({ data }) => new Uint8Array(data.buffer);
  for (const [code, x] of tensors) {
    const copy = model(node('Identity', ['x'], ['y']), typed(11, 'x', code), typed(12, 'y', code));
    const { y } = await (await InferenceSession.create(copy)).run({ x });
    assert.deepEqual([y.type, y.dims, bytes(y)], [x.type, x.dims, bytes(x)]);
  }
  const data = Float32Array.of(1, 2);
  assert.equal(new Tensor(data).reshape([2, 1]).data, data);
  assert.throws(() => new Tensor('float32', data, [3]), /2 values were given/);
  assert.throws(() => new Tensor('string', ['a']), { kind: 'unsupported' });
});
