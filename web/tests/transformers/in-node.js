// node in-node.js FOLDER DEVICE: writes what each task gives to FOLDER/DEVICE.json.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { env } from '@huggingface/transformers';

import { perform, TASK_NAMES } from './tasks.js';

const [folder, device] = process.argv.slice(2);
Object.assign(env, { localModelPath: folder, allowRemoteModels: false, useFSCache: false });
const outcomes = { runtime: env.backends.onnx.versions.common };
for (const task of TASK_NAMES) {
  outcomes[task] = await perform(task, device).catch(({ stack }) => ({ stack }));
}
writeFileSync(join(folder, `${device}.json`), JSON.stringify(outcomes));
