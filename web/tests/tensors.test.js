import assert from 'node:assert/strict';
import test, { after } from 'node:test';

import { open } from 'wgk';

import { smallModel } from './onnx.js';
import './support.js';

const gpu = await open();
after(() => gpu.dispose());

const held = () => gpu.memory().liveBytes;

test('nested lists go in and come out', async () => {
  const lists = [
    [2.5, 'float32', []],
    [[[], []], 'float32', [2, 0]],
    [[[1, 2, 3]], 'float32', [1, 3]],
    [[[true], [false]], 'bool', [2, 1]],
    [[2n ** 63n - 1n], 'int64', [1]],
  ];
  for (const [list, dtype, shape] of lists) {
    const tensor = gpu.upload(list);
    assert.deepEqual([tensor.dtype, tensor.shape, await tensor.toArray()], [dtype, shape, list]);
  }
  assert.deepEqual(await gpu.upload([1, 2], [2, 1], 'uint8').toArray(), [[1], [2]]);
});

test('plain numbers are inputs, of the dtype that suits the call', async () => {
  const [x, n] = [gpu.upload([1, 2, 3]), gpu.upload(Int32Array.of(1, 2, 3))];
  const before = held();
  const results = [
    [gpu.div(x, 2), [0.5, 1, 1.5]],
    [gpu.sub(10, n), [9, 8, 7]],
    [gpu.where([true, false, true], n, 0), [1, 0, 3]],
    [gpu.gather(x, [2, 0]), [3, 1]],
    [gpu.matMul([[1, 1, 2]], x), [9]],
    [gpu.max([x, 2]), [2, 2, 3]],
    [gpu.call('Reshape', [x, [3, 1]])[0], [[1], [2], [3]]],
  ];
  for (const [tensor, expected] of results) {
    assert.deepEqual(await tensor.toArray(), expected);
    tensor.dispose();
  }
  assert.equal(held(), before);
});

test('every float16 and bfloat16 reads as the float that the GPU makes of it, and back', async () => {
  const bits = Uint16Array.from({ length: 2 ** 16 }, (_, i) => i);
  for (const dtype of ['float16', 'bfloat16']) {
    const halves = gpu.upload(bits, undefined, dtype);
    const floats = await halves.read(Float32Array);
    const cast = await gpu.cast(halves, { to: 'float32' }).read();
    assert.equal(
      floats.findIndex((value, i) => !Object.is(value, cast[i])),
      -1,
    );
    const again = await gpu.upload(floats, undefined, dtype).read();
    assert.equal(
      again.findIndex((value, i) => value !== i && !Number.isNaN(floats[i])),
      -1,
    );
  }
  const rounded = gpu.upload([2049, 2051, 65519, 65520, -1e9, 2 ** -25, NaN], [7], 'float16');
  assert.deepEqual(await rounded.toArray(), [2048, 2052, 65504, Infinity, -Infinity, 0, NaN]);
});

test('a scope frees all but what it returns, also when it throws', async () => {
  const x = gpu.upload([1, 2]);
  const before = held();
  const { both } = gpu.scope(() => {
    const twice = gpu.scope(() => gpu.neg(gpu.mul(x, -2)));
    return { both: [x, gpu.add(twice, 1)] };
  });
  assert.deepEqual(await both[1].toArray(), [3, 5]);
  both[1].dispose();
  assert.deepEqual(await gpu.scope(() => gpu.neg(x).toArray()), [-1, -2]);
  assert.throws(() => gpu.scope(() => gpu.gemm(gpu.neg(x))), /is missing/);
  assert.throws(() => gpu.scope(async () => gpu.neg(x)), /not async/);
  assert.equal(held(), before);
});

test('a graph is recorded once for each signature', async () => {
  const bias = gpu.upload([10, 20]);
  const before = held();
  let recordings = 0;
  const shift = gpu.graph((x) => gpu.add(x, bias));
  const step = gpu.graph(({ x }, by) => {
    recordings++;
    return { y: shift(gpu.mul(x, by)), rest: [x, by] };
  });
  const apply = (values, by) => gpu.scope(() => step({ x: gpu.upload(values) }, by).y.toArray());
  assert.deepEqual(await apply([1, 2], 2), [12, 24]);
  assert.deepEqual(await apply([3, 4], 2), [16, 28]);
  assert.equal(recordings, 1);
  assert.deepEqual(await apply([1, 2], 3), [13, 26]);
  assert.deepEqual(await apply([[1, 2]], 3), [[13, 26]]);
  assert.equal(recordings, 3);
  step.dispose();
  assert.equal(held(), before);
});

test('a recording that fails says why, and leaves the device working', async () => {
  const x = gpu.upload([1, 2]);
  assert.throws(() => gpu.graph((y) => y.buffer)(x), /being recorded has no values/);
  assert.throws(() => gpu.graph((y) => gpu.matMul(y, [1, 2, 3]))(x), /^WgkError: MatMul/);
  assert.throws(() => gpu.graph((y) => y)(x, new Date()), /an argument is of type Date/);
  assert.deepEqual(
    await gpu
      .graph((y) => gpu.neg(y))(x)
      .toArray(),
    [-1, -2],
  );
});

test('a likely mistake gets one warning', async (t) => {
  const warnings = [];
  t.mock.method(console, 'warn', (message) => warnings.push(message));
  const x = gpu.upload([[1, 2]]);
  for (const operand of [x, x, [x]]) gpu.sum(operand);
  const model = await gpu.loadAsync(smallModel(), { onprogress() {} });
  model.run({ x }, { output: ['y'] });
  assert.equal(warnings.length, 3);
  assert.match(warnings[0], /sum of one tensor is that tensor.*use reduceSum$/);
  assert.match(warnings[1], /option onprogress is unknown, and ignored. Did you mean onProgress/);
  assert.match(warnings[2], /^wgk: run: the option output .* mean outputs/);
  assert.equal(gpu.nonesuch, undefined);
});
