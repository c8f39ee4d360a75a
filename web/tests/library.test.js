import assert from 'node:assert/strict';
import test, { after } from 'node:test';

import { open, Tensor } from 'wgk';

import './support.js';

const gpu = await open();
after(() => gpu.dispose());

const floats = (values, shape) => gpu.upload(Float32Array.from(values), shape);
const listOf = async (tensor) => [...(await tensor.read())];
const refusal = (message) => ({ name: 'WgkError', kind: 'invalid_argument', message });

test('gemm takes a bias and attributes', async () => {
  const a = floats([1, 2, 3, 4, 5, 6], [2, 3]);
  const y = gpu.gemm(a, a, floats([100, 200]), { transB: true, alpha: 0.5 });
  assert.ok(y instanceof Tensor);
  assert.deepEqual([y.dtype, y.shape, y.size], ['float32', [2, 2], 4]);
  assert.deepEqual(await y.read(Float32Array), Float32Array.of(107, 216, 116, 238.5));
});

test('lists go in and come out, and shapes may be plain numbers or tensors', async () => {
  const joined = gpu.concat([floats([1, 2]), floats([]), floats([3, 4])], { axis: 0 });
  const parts = gpu.split(joined, [1, 3]);
  assert.deepEqual(await Promise.all(parts.map(listOf)), [[1], [2, 3, 4]]);
  const grid = floats([1, 2, 3, 4], [2, 2]);
  for (const axes of [[1], [1n], gpu.upload(BigInt64Array.of(1n))]) {
    assert.deepEqual(await listOf(gpu.reduceProd(grid, axes, { keepdims: false })), [2, 12]);
  }
  assert.deepEqual(await listOf(gpu.call('ReduceProd', [grid])[0]), [24]);
});

test('a size that depends on data is counted first, or refused', async () => {
  const x = floats([0, 5, 0, 7]);
  assert.throws(() => gpu.nonZero(x), { kind: 'unsupported', message: /Call NonZeroCount/ });
  const [count] = await gpu.call('NonZeroCount', [x])[0].read();
  assert.deepEqual(await listOf(gpu.nonZero(x, { count: Number(count) })), [1n, 3n]);
  await assert.rejects(gpu.nonZero(x, { count: 1 }).read(), refusal(/count is 1, but 2/));
});

test('every dtype keeps its bits, at any length and offset', async () => {
  const bytes = Uint8Array.from({ length: 20_008 }, (_, i) => (i * 37) % 251);
  const arrays = [Int8Array, Uint16Array, Int32Array, Float32Array, BigUint64Array, Float64Array];
  for (const Values of arrays) {
    for (const length of [0, 1, 3, 2499]) {
      const values = new Values(bytes.buffer, 8, length);
      assert.deepEqual(await gpu.upload(values).read(), values.slice());
    }
  }
  const halves = gpu.upload(Uint16Array.of(0x4000, 0x4200), [2], 'float16');
  assert.deepEqual(await listOf(gpu.reduceProd(halves)), [0x4600]);
});

test('commands keep their order while a shader compiles', async () => {
  const values = Int32Array.from({ length: 2000 }, (_, i) => i);
  const reads = [];
  for (let turn = 0; turn < 3; turn++) {
    const x = gpu.upload(values.fill(turn + 1));
    const sum = gpu.reduceSum(x);
    reads.push(listOf(sum));
    x.dispose();
    sum.dispose();
    if (turn === 1) gpu.trim();
  }
  values.fill(0);
  assert.deepEqual(await Promise.all(reads), [[2000], [4000], [6000]]);
});

test('an index out of range rejects the next read, once', async () => {
  const data = floats([5, 6, 7]);
  const wrong = gpu.gatherElements(data, gpu.upload(Int32Array.of(3)));
  await assert.rejects(wrong.read(), refusal(/GatherElements: index 3 is out of range/));
  assert.deepEqual(await listOf(gpu.gatherElements(data, gpu.upload(Int32Array.of(-1)))), [7]);
});

test('a given device keeps all its features', async () => {
  assert.deepEqual((await open({ device: gpu.device })).features, gpu.features);
});

test('disposing gives the memory back', async () => {
  const { liveBytes } = gpu.memory();
  const tensor = gpu.upload(new Float32Array(1 << 16));
  assert.equal(gpu.memory().liveBytes, liveBytes + (1 << 18));
  tensor[Symbol.dispose]();
  tensor.dispose();
  gpu.trim();
  assert.deepEqual([gpu.memory().liveBytes, gpu.memory().pooledBytes], [liveBytes, 0]);
  assert.throws(() => gpu.transpose(tensor), refusal('Transpose: input 0 is disposed'));
  await assert.rejects(tensor.read(), refusal('read: the tensor is disposed'));
});

test('bad input is refused by name, and the device goes on', async () => {
  const a = floats([1, 2, 3, 4, 5, 6], [2, 3]);
  const refusals = [
    [() => gpu.gemm(a, a), /^Gemm: inner sizes differ/],
    [() => gpu.gemm(a), /^Gemm: input 1 \(B\) is missing/],
    [() => gpu.gemm(a, new Float32Array(3)), /input 1 is of type Float32Array; expected a Tensor/],
    [() => gpu.gemm(a, a, { transb: true }), /unknown attribute "transb"/],
    [() => gpu.gemm(a, a, { alpha: {} }), /attribute alpha is of type Object/],
    [() => gpu.gemm(a, a, { transB: true, alpha: NaN }), /attribute alpha is nan/],
    [() => gpu.transpose(a, { perm: [0.5, 1] }), /attribute perm is \[0.5, 1\]/],
    [() => gpu.transpose(a, { out: a }), /output 0 is float32 \[2, 3\]; expected float32 \[3, 2\]/],
    [() => gpu.concat([a], { axis: 2n ** 64n }), /attribute axis is 18446744073709551616/],
    [() => gpu.reduceProd(a, [0], { axes: [1] }), /axes is given twice/],
    [() => gpu.call('Gem', [a]), /^unknown operator "Gem". Did you mean Gemm\?$/],
    [() => gpu.call('Nonesuch', [a]), /^unknown operator "Nonesuch"; expected one of/],
    [() => gpu.matmul(a, a), /no method matmul. Did you mean matMul\?$/],
    [() => gpu.prod(a), /Did you mean reduceProd\?$/],
    [() => gpu.max(a, 1), /use reduceMax$/],
    [() => gpu.call('Gemm', a), /expected a list/],
    [() => gpu.upload('12'), /expected a typed array/],
    [() => gpu.upload([[1, 2], [3]]), /an element is a list of 1; expected a list of 2/],
    [() => gpu.upload([1, '2']), /an element is "2"; expected a number/],
    [() => gpu.upload([128], [1], 'int8'), /int8 cannot hold 128/],
    [() => gpu.add(gpu.upload([1n]), 0.5), /^Add: input 1: int64 cannot hold 0.5/],
    [
      () => gpu.upload(new Float32Array(5), [2, 3]),
      /5 values were given, but shape \[2, 3\] needs 6/,
    ],
    [() => gpu.upload(new Float32Array(1), [-1, -1]), /shape is \[-1, -1\]/],
    [() => gpu.upload(new Float32Array(1), Array(9).fill(1)), /^upload: .*8/],
    [() => gpu.upload(new Int32Array(2), [2], 'float16'), /float16 needs Uint16Array/],
    [() => gpu.upload(new Float32Array(2), [2], 'f32'), /dtype is "f32"/],
    [() => gpu.wrap(a, [2]), /expected a GPUBuffer/],
  ];
  for (const [attempt, message] of refusals) assert.throws(attempt, refusal(message));
  await assert.rejects(a.read(Int32Array), refusal(/is float32/));
  await assert.rejects(open({ device: 'gpu' }), refusal(/expected a GPUDevice/));
  assert.deepEqual(await listOf(gpu.transpose(a)), [1, 4, 2, 5, 3, 6]);
});

test('a repeated call is enqueued within 30 µs', async (t) => {
  const a = gpu.upload(new Float32Array(64), [8, 8]);
  const times = [];
  // The best round counts, since other programs share the processor. V8 takes about a hundred
  // rounds to optimise the WebAssembly.
  for (let round = 0; round < 400; round++) {
    const start = performance.now();
    for (let call = 0; call < 128; call++) gpu.gemm(a, a, { transB: true }).dispose();
    times.push(((performance.now() - start) * 1000) / 128);
    await gpu.wait();
  }
  t.diagnostic(`best ${Math.min(...times).toFixed(1)} µs a call, with its share of the submit`);
  assert.ok(Math.min(...times) <= 30, `${times}`);
});

test('many small reads at once take little memory', async (t) => {
  const x = floats([7]);
  const create = t.mock.method(gpu.device, 'createBuffer');
  const reads = await Promise.all(Array.from({ length: 100 }, () => listOf(x)));
  assert.deepEqual(reads, Array(100).fill([7]));
  assert.ok(create.mock.calls.reduce((sum, { result }) => sum + result.size, 0) < 5 * 2 ** 20);
});
