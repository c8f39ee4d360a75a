// The command and the case runner are C++ that waits for the device, which only a worker may do,
// while WebGPU answers only a thread that is not waiting. So the worker posts its commands to the
// thread that has the device, and sleeps until the reply lies in shared memory.

import { WgkError, type ErrorKind } from '../error.js';

/** `device` is 0 for the commands that find and open one. */
export type Command = [device: number, name: string, ...parameters: unknown[]];

export interface Letter {
  commands: Command[];
  /** The worker sleeps until the last command is answered. */
  waiting: boolean;
}

/** The most that one read or write moves. */
export const PIECE_BYTES = 16 * 2 ** 20;

const HEADER_BYTES = 8;
const Holds = { nothing: 0, bytes: 1, value: 2, error: 3 };

export class Mailbox {
  /** What the body holds, and its length. */
  readonly #header: Int32Array;
  readonly #body: Uint8Array;

  constructor(readonly memory = new SharedArrayBuffer(HEADER_BYTES + PIECE_BYTES)) {
    this.#header = new Int32Array(memory, 0, 2);
    this.#body = new Uint8Array(memory, HEADER_BYTES);
  }

  put(reply: unknown): void {
    if (reply instanceof Uint8Array) this.#fill(Holds.bytes, reply);
    else if (reply instanceof WgkError) this.#fillJson(Holds.error, [reply.kind, reply.message]);
    else this.#fillJson(Holds.value, reply ?? null);
  }

  /** Sleeps until there is a reply. Bytes hold until the next one. */
  take(): unknown {
    // A late notification of the previous reply may end a wait early.
    while (Atomics.load(this.#header, 0) === Holds.nothing) {
      Atomics.wait(this.#header, 0, Holds.nothing);
    }
    const holds = Atomics.exchange(this.#header, 0, Holds.nothing);
    const body = this.#body.subarray(0, this.#header[1]);
    if (holds === Holds.bytes) return body;
    const value: unknown = JSON.parse(new TextDecoder().decode(body.slice()));
    if (holds === Holds.error) throw new WgkError(...(value as [ErrorKind, string]));
    return value;
  }

  #fillJson(holds: number, value: unknown): void {
    this.#fill(holds, new TextEncoder().encode(JSON.stringify(value)));
  }

  #fill(holds: number, body: Uint8Array): void {
    this.#body.set(body);
    this.#header[1] = body.length;
    Atomics.store(this.#header, 0, holds);
    Atomics.notify(this.#header, 0);
  }
}
