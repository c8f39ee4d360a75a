import { parentPort, workerData } from 'node:worker_threads';

import { relayedHost } from '../relay/client.js';
import { Mailbox } from '../relay/mailbox.js';
import start from '../wasm/cli.js';
import { nodeSettings } from './settings.js';

const host = relayedHost(
  (letter, transfer) => parentPort?.postMessage(letter, transfer),
  new Mailbox(workerData as SharedArrayBuffer),
);
await start({ ...nodeSettings(), host, thisProgram: 'wgk', arguments: process.argv.slice(2) });
