// wgk on a GPUDevice and on GPUBuffers that the caller owns.

import assert from 'node:assert/strict';
import test from 'node:test';

import { create, globals } from 'webgpu';
import { open } from 'wgk';

import './support.js';

const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = globals.GPUBufferUsage;
// Dawn crashes once this is collected.
globalThis.dawn = create([]);

async function start(t) {
  const device = await (await globalThis.dawn.requestAdapter()).requestDevice();
  t.after(() => device.destroy());
  return { device, gpu: await open({ device }) };
}

function bufferOf(device, values, usage = STORAGE | COPY_SRC | COPY_DST) {
  const buffer = device.createBuffer({ size: 4 * values.length, usage });
  device.queue.writeBuffer(buffer, 0, Float32Array.from(values));
  return buffer;
}

async function contentsOf(device, buffer, count) {
  const staging = device.createBuffer({ size: 4 * count, usage: MAP_READ | COPY_DST });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, staging, 0, 4 * count);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(globals.GPUMapMode.READ);
  return [...new Float32Array(staging.getMappedRange())];
}

test('buffers pass both ways without copies, and stay the caller’s', async (t) => {
  const { device, gpu } = await start(t);
  const [input, output] = [bufferOf(device, [1, 2, 3, 4]), bufferOf(device, [0, 0, 0, 0, -1])];
  const [x, out] = [gpu.wrap(input, [2, 2]), gpu.wrap(output, [2, 2])];
  assert.ok(gpu.device === device && x.buffer === input);
  assert.equal(gpu.matMul(x, x, { out }), out);
  const fresh = gpu.transpose(out);
  await gpu.submit();
  assert.deepEqual(await contentsOf(device, fresh.buffer, 4), [7, 15, 10, 22]);

  device.queue.writeBuffer(input, 0, Float32Array.of(0));
  gpu.matMul(x, x, { out });
  gpu.dispose();
  assert.deepEqual(await contentsOf(device, output, 5), [6, 8, 12, 22, -1]);
  assert.throws(() => gpu.transpose(x), /this Device is disposed/);
});

test('a buffer that does not suit is refused', async (t) => {
  const { device, gpu } = await start(t);
  const buffer = bufferOf(device, [1, 2], STORAGE | COPY_DST);
  assert.throws(() => gpu.wrap(buffer, [3]), /has 8 bytes, but float32 \[3\] needs 12/);
  assert.throws(
    () => gpu.wrap(bufferOf(device, [1], COPY_DST), [1]),
    /lacks GPUBufferUsage.STORAGE/,
  );
  await assert.rejects(gpu.wrap(buffer, [2]).read(), /lacks GPUBufferUsage.COPY_SRC/);
  const [x, out] = [gpu.wrap(buffer, [1, 2]), gpu.wrap(buffer, [2, 1])];
  assert.throws(() => gpu.transpose(x, { out }), /shares its buffer/);
  const other = await open({ device });
  assert.throws(() => other.transpose(x), /input 0 is on another Device/);
});

test('shaders compile in the background, and once warmed not again', async (t) => {
  const { device, gpu } = await start(t);
  const prototype = Object.getPrototypeOf(device);
  const { createComputePipelineAsync } = prototype;
  let compiled = 0;
  device.createComputePipeline = () => assert.fail('this would block');
  device.createComputePipelineAsync = (descriptor) => {
    compiled++;
    return createComputePipelineAsync.call(device, descriptor);
  };
  await gpu.warm('ReduceProd', [{ dtype: 'float32', shape: [3] }]);
  assert.deepEqual([compiled, gpu.memory().peakBytes], [1, 0]);
  assert.deepEqual([...(await gpu.reduceProd(gpu.upload(Float32Array.of(2, 3, 4))).read())], [24]);
  assert.equal(compiled, 1);
});

test('commands that WebGPU drops never pass for a result', async (t) => {
  const { device, gpu } = await start(t);
  const buffer = bufferOf(device, [2, 3]);
  const y = gpu.reduceProd(gpu.wrap(buffer, [2]));
  buffer.destroy();
  await assert.rejects(y.read(), /the GPU refused its commands.*destroyed/s);
});

test('a read without memory for its copy fails alone', async (t) => {
  const { device, gpu } = await start(t);
  const y = gpu.reduceProd(gpu.upload(Float32Array.of(2, 3)));
  const { createBuffer, popErrorScope } = Object.getPrototypeOf(device);
  // As a full GPU does: it reports the lack, and gives a buffer that no command accepts.
  device.createBuffer = (descriptor) => {
    delete device.createBuffer;
    device.popErrorScope = async () => {
      delete device.popErrorScope;
      await popErrorScope.call(device);
      return { message: 'out of memory' };
    };
    const buffer = createBuffer.call(device, descriptor);
    buffer.destroy();
    return buffer;
  };
  await assert.rejects(y.read(), { kind: 'out_of_memory', message: /no room to read 4 bytes/ });

  device.createBuffer = (descriptor) => {
    delete device.createBuffer;
    const mapAsync = () => Promise.reject(new RangeError('no memory to map'));
    return Object.assign(createBuffer.call(device, descriptor), { mapAsync });
  };
  await assert.rejects(y.read(), { kind: 'out_of_memory' });
  assert.deepEqual([...(await y.read())], [6]);
});

test('a lost device says what to do, and its tensors can still be freed', async (t) => {
  const { device, gpu } = await start(t);
  const x = gpu.upload(Float32Array.of(1, 2));
  const lost = { kind: 'device_lost', message: /was lost.*Open a new device/s };
  const reading = gpu.reduceProd(x).read();
  device.destroy();
  await assert.rejects(reading, lost);
  await assert.rejects(gpu.wait(), lost);
  assert.throws(() => gpu.reduceProd(x), lost);
  assert.throws(() => gpu.upload(Float32Array.of(1)), lost);
  x.dispose();
  gpu.dispose();
});
