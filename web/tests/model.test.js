import assert from 'node:assert/strict';
import test, { after } from 'node:test';

import { open } from 'wgk';

import { smallModel, WEIGHTS } from './onnx.js';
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
  assert.throws(() => model.run({ x: [1, 2] }), /input "x" is \[1, 2\]; expected a Tensor/);
});
