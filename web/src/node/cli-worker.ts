import { parentPort, workerData } from 'node:worker_threads';

import { relayedHost } from '../relay/client.js';
import { Mailbox } from '../relay/mailbox.js';
import start, { type Program } from '../wasm/cli.js';
import { nodeSettings } from './settings.js';

const { memory, signal } = workerData as { memory: SharedArrayBuffer; signal: Int32Array };
const program: Program = {
  ...nodeSettings(),
  thisProgram: 'wgk',
  arguments: process.argv.slice(2),
  host: relayedHost((letter, transfer) => {
    const caught = Atomics.exchange(signal, 0, 0);
    if (caught) program._raise?.(caught);
    parentPort?.postMessage(letter, transfer);
  }, new Mailbox(memory)),
};
await start(program);
