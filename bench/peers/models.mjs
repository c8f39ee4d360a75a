// Usage: node models.mjs PACKAGE FOLDER, from models.py.
// Times FOLDER/model.onnx in wgk, and prints the median in microseconds.
import { readFileSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';

const MOST_RUNS = 2000;
const [name, folder] = process.argv.slice(2);
const { shape, inputs } = JSON.parse(readFileSync(`${folder}/inputs.json`, 'utf8'));
const arrays = Object.entries(inputs).map(([key, list]) => [key, BigInt64Array.from(list, BigInt)]);
const feeds = (tensor) => Object.fromEntries(arrays.map(([key, array]) => [key, tensor(array)]));

async function inWgk() {
  const wgk = await import(pathToFileURL(name).href);
  const gpu = await wgk.open();
  const model = gpu.load(readFileSync(`${folder}/model.onnx`));
  return async () => {
    const tensors = feeds((array) => gpu.upload(array, shape));
    const [output] = Object.values(model.run(tensors));
    const values = await output.read();
    for (const tensor of [output, ...Object.values(tensors)]) tensor.dispose();
    return values;
  };
}

async function medianMicroseconds(run) {
  const times = [];
  for (const end = performance.now() + 1000; performance.now() < end && times.length < MOST_RUNS;) {
    const start = performance.now();
    await run();
    times.push(1000 * (performance.now() - start));
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

const run = await inWgk();
writeFileSync(`${folder}/output.bin`, await run());
await medianMicroseconds(run); // Raises the GPU's clock.
const median = await medianMicroseconds(run);
console.log(median.toFixed(1));
process.exit(0);
