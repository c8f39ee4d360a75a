// Usage: node generation.mjs PACKAGE DECODER.onnx, from generation.py.
// Prints the rates of a prompt and of new tokens, and the reply.
import { openAsBlob, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';

const [PROMPT, NEW, FIRST_ID] = [512, 128, 10];
// V8 takes several rounds to optimise the WebAssembly.
const [WARM_ROUNDS, TIMED_ROUNDS] = [4, 3];

const [name, file] = process.argv.slice(2);
const gpu = await (await import(pathToFileURL(name).href)).open();
const externalData = {};
for (const other of readdirSync(dirname(file))) {
  if (other.startsWith(basename(file))) externalData[other] = await openAsBlob(join(dirname(file), other));
}
const model = await gpu.loadAsync(await openAsBlob(file), { externalData });
const generator = model.generator();
const prompt = Array.from({ length: PROMPT }, (_, i) => FIRST_ID + i);

async function round() {
  generator.rewind(0);
  const times = [performance.now()];
  const tokens = [];
  for await (const token of generator.generate(prompt, { maxTokens: 1 + NEW })) {
    tokens.push(token);
    times.push(performance.now());
  }
  const rate = (count, from, to) => Math.round((1000 * count) / (times.at(to) - times.at(from)));
  return { prompt: rate(PROMPT, 0, 1), new: rate(NEW, 1, -1), tokens };
}

const rounds = [];
while (rounds.length < WARM_ROUNDS + TIMED_ROUNDS) rounds.push(await round());
const timed = rounds.slice(WARM_ROUNDS).sort((a, b) => a.new - b.new);
console.log(JSON.stringify(timed[TIMED_ROUNDS >> 1]));
process.exit(0);
