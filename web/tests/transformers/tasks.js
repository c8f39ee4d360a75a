// A program for Transformers.js, which knows nothing of wgk.

import { pipeline, RawImage } from '@huggingface/transformers';

const wave = (length, shape) => Array.from({ length }, (_, i) => shape(i));

/** By task: a model's folder, and what is asked of its pipeline. */
const TASKS = {
  'feature-extraction': [
    'bert',
    async (embed) => (await embed(['a cat', 'the lazy dog'], { pooling: 'mean' })).tolist(),
  ],
  'text-generation': [
    'llama',
    (write) => write([{ role: 'user', content: 'once upon a time' }], { max_new_tokens: 12 }),
  ],
  'automatic-speech-recognition': [
    'whisper',
    (hear) =>
      hear(Float32Array.from(wave(12000, (i) => Math.sin(i ** 1.3 / 99))), { max_new_tokens: 8 }),
  ],
  'image-classification': [
    'vit',
    (see) => see(new RawImage(Uint8Array.from(wave(1728, (i) => (i * i) % 251)), 24, 24, 3)),
  ],
};

export const TASK_NAMES = Object.keys(TASKS);

/** Gives the result, the last logits, and where each run of a session found its cache. */
export async function perform(task, device) {
  const [folder, ask] = TASKS[task];
  const pipe = await pipeline(task, folder, { device, dtype: 'fp32' });
  const cacheLocations = [];
  let logits = [];
  for (const session of Object.values(pipe.model.sessions)) {
    const run = session.run.bind(session);
    session.run = async (feeds) => {
      const cache = Object.keys(feeds).filter((name) => name.startsWith('past_key_values'));
      cacheLocations.push(...new Set(cache.map((name) => feeds[name].location)));
      const outputs = await run(feeds);
      logits = Array.from(outputs.logits?.data ?? []);
      return outputs;
    };
  }
  const result = await ask(pipe);
  await pipe.dispose();
  return { result, logits, cacheLocations };
}
