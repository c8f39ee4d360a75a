#!/usr/bin/env node
// The wgk command: the C++ runs in a worker, and this thread serves it the device.

import { constants } from 'node:os';
import { Worker } from 'node:worker_threads';

import type { Letter } from '../relay/mailbox.js';
import { RelayServer } from '../relay/server.js';
import { dawn } from './dawn.js';

const server = new RelayServer(dawn('disable_workgroup_init'), true);
const signal = new Int32Array(new SharedArrayBuffer(4));
const worker = new Worker(new URL('cli-worker.js', import.meta.url), {
  argv: process.argv.slice(2),
  workerData: { memory: server.mailbox.memory, signal },
  // The C++ writes to the descriptors itself. Node's own streams would make them non-blocking.
  stdout: true,
  stderr: true,
});
worker.on('message', (letter: Letter) => void server.receive(letter));
worker.on('exit', (status) => {
  server.close();
  process.exitCode = status;
});

// At the first signal, tune ends its search and keeps its best.
if (process.argv[2] === 'tune') {
  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    process.once(name, () => Atomics.store(signal, 0, constants.signals[name]));
  }
}
