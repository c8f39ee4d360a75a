#!/usr/bin/env node
// The wgk command: the C++ runs in a worker, and this thread serves it the device.

import { Worker } from 'node:worker_threads';

import type { Letter } from '../relay/mailbox.js';
import { RelayServer } from '../relay/server.js';
import { dawn } from './dawn.js';

const server = new RelayServer(dawn('disable_workgroup_init'));
const worker = new Worker(new URL('cli-worker.js', import.meta.url), {
  argv: process.argv.slice(2),
  workerData: server.mailbox.memory,
  // The C++ writes to the descriptors itself. Node's own streams would make them non-blocking.
  stdout: true,
  stderr: true,
});
worker.on('message', (letter: Letter) => void server.receive(letter));
worker.on('exit', (status) => {
  server.close();
  process.exitCode = status;
});
