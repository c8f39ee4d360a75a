import assert from 'node:assert/strict';
import test, { after } from 'node:test';

import { open } from 'wgk';

import { countingDecoder } from './onnx.js';
import './support.js';

const gpu = await open();
after(() => gpu.dispose());

async function all(reply) {
  const tokens = [];
  for await (const token of reply) tokens.push(token);
  return tokens;
}

test('a conversation goes on after a stop, a cancel and a rewind', async () => {
  const model = gpu.load(countingDecoder());
  const generator = model.generator();
  model.dispose();
  assert.deepEqual(await all(generator.generate([1, 2n], { stop: [0] })), [3, 6, 4, 0]);
  for await (const token of generator.generate([1])) if (token === 2) break;
  assert.deepEqual(generator.tokens, [1, 2, 3, 6, 4, 0, 1, 1, 2]);
  generator.rewind(3);
  assert.deepEqual(await all(generator.generate([7], { maxTokens: 2 })), [5, 2]);
  const long = Array(1030).fill(1);
  assert.deepEqual(await all(generator.generate(long, { maxTokens: 1, temperature: 0.01 })), [2]);
  generator.dispose();
  assert.equal(gpu.memory().liveBytes, 0);
});

test('a full context, a signal and bad settings each end a reply', async () => {
  const generator = gpu.load(countingDecoder()).generator({ context: 4 });
  await assert.rejects(all(generator.generate([1])), /context of 4 tokens is full/);
  assert.deepEqual(generator.tokens, [1, 1, 2, 4]);
  generator.rewind(1);
  await assert.rejects(all(generator.generate([], { signal: AbortSignal.abort() })), {
    name: 'AbortError',
  });
  assert.throws(() => generator.generate('Hello'), /expected a list of token ids/);
  assert.throws(() => generator.generate([1], { topK: 0.5 }), /topK is 0.5/);
});
