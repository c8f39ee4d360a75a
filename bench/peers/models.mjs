// Usage: node models.mjs PACKAGE FOLDER DTYPE SIZE..., from models.py.
// Runs FOLDER/exported.onnx in wgk from x.bin to y.bin, and prints the median time in microseconds.
import { readFileSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';

const ARRAYS = { int64: BigInt64Array, float32: Float32Array, float16: Uint16Array };
const [name, folder, dtype, ...sizes] = process.argv.slice(2);
const values = new ARRAYS[dtype](new Uint8Array(readFileSync(`${folder}/x.bin`)).buffer);

const wgk = await import(pathToFileURL(name).href);
const gpu = await wgk.open();
const model = gpu.load(readFileSync(`${folder}/exported.onnx`));

async function run() {
  const x = gpu.upload(values, sizes.map(Number), dtype);
  const { y } = model.run({ x });
  const output = await y.read();
  x.dispose();
  y.dispose();
  return output;
}

async function medianMicroseconds() {
  const times = [];
  for (const end = performance.now() + 500; performance.now() < end;) {
    const start = performance.now();
    await run();
    times.push(1000 * (performance.now() - start));
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

writeFileSync(`${folder}/y.bin`, await run());
await medianMicroseconds(); // Raises the GPU's clock.
console.log((await medianMicroseconds()).toFixed(1));
process.exit(0);
