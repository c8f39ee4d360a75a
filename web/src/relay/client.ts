import { returningErrors, type Host } from '../host.js';
import { PIECE_BYTES, type Command, type Letter, type Mailbox } from './mailbox.js';

export type Post = (letter: Letter, transfer: ArrayBuffer[]) => void;

/** Commands whose outcome the C++ needs before it goes on. */
const AWAITED = new Set([
  'adapters',
  'open',
  'createBuffer',
  'createPipeline',
  'wait',
  'stopTimer',
]);

function* pieces(offset: number, bytes: Uint8Array): Generator<[number, Uint8Array]> {
  for (let done = 0; done < bytes.length; done += PIECE_BYTES) {
    yield [offset + done, bytes.subarray(done, done + PIECE_BYTES)];
  }
}

/** The worker's end: a host that waits for the device. */
export function relayedHost(post: Post, mailbox: Mailbox): Host {
  const commands: Command[] = [];

  function send(waiting: boolean, ...transfer: ArrayBuffer[]): unknown {
    post({ commands: commands.splice(0), waiting }, transfer);
    return waiting ? mailbox.take() : undefined;
  }

  function move(device: number, name: string, [buffer, offset, bytes]: unknown[]): void {
    for (const [at, piece] of pieces(offset as number, bytes as Uint8Array)) {
      if (name === 'read') {
        commands.push([device, name, buffer, at, piece.length]);
        piece.set(send(true) as Uint8Array);
      } else {
        const copy = piece.slice();
        commands.push([device, name, buffer, at, copy]);
        send(false, copy.buffer);
      }
    }
  }

  function hostOf(device: number): Host {
    return returningErrors((name, ...parameters) => {
      if (name === 'read' || name === 'write') return move(device, name, parameters);
      commands.push([device, name, ...parameters]);
      if (!AWAITED.has(name)) return name === 'submit' ? send(false) : undefined;
      const reply = send(true);
      return name === 'open' ? hostOf(reply as number) : reply;
    });
  }

  return hostOf(0);
}
