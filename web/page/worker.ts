import { asWgkError, messageOf, WgkError } from '../src/error.js';
import { checked, perform } from '../src/host.js';
import { relayedHost } from '../src/relay/client.js';
import { Mailbox } from '../src/relay/mailbox.js';
import type { FromWorker, ToWorker } from './commands.js';
import start from './wasm/runner.js';

function post(message: FromWorker, transfer: Transferable[] = []): void {
  postMessage(message, { transfer });
}

async function startRunner(memory: SharedArrayBuffer): Promise<object> {
  const host = relayedHost((letter, transfer) => post({ letter }, transfer), new Mailbox(memory));
  // Emscripten also prints a failure to load, and leaves it in a promise that nobody can catch.
  let started = false;
  const printErr = (warning: string): unknown => started && post({ warning });
  onunhandledrejection = (event) => started || event.preventDefault();
  try {
    const { PageRunner } = await start({ WgkError, host, printErr });
    started = true;
    return new PageRunner();
  } catch (error) {
    throw new Error(`the page's WebAssembly did not load. Reload the page (${messageOf(error)})`, {
      cause: error,
    });
  }
}

let runner: Promise<object>;

async function answer(command: string, parameters: unknown[]): Promise<void> {
  try {
    const json = checked(perform(await runner, command, parameters));
    post({ answer: JSON.parse(json as string) });
  } catch (error) {
    const { kind, message } = asWgkError(error);
    post({ kind, message });
  }
}

addEventListener('message', ({ data }: MessageEvent<ToWorker>) => {
  if (Array.isArray(data)) void answer(data[0], data.slice(1));
  else runner = startRunner(data);
});
