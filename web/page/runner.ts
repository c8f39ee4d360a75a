import { browser } from '../src/browser.js';
import { WgkError } from '../src/error.js';
import { RelayServer } from '../src/relay/server.js';
import type { Commands, FromWorker, Listed, Report, ToWorker } from './commands.js';

export interface CaseFile {
  name: string;
  contents: Uint8Array;
  /** Empty where the file names its own. */
  op: string;
}

export interface Case extends Listed {
  file: CaseFile;
  index: number;
}

/** What the requests in flight reject with when the runner is stopped. */
export class Stopped extends Error {}

/** One worker, and the device that this thread serves it. */
class Session {
  readonly files = new Map<CaseFile, number>();
  readonly #server = new RelayServer(browser);
  readonly #worker = new Worker(new URL('worker.ts', import.meta.url), { type: 'module' });
  readonly #waiting: { resolve(answer: unknown): void; reject(error: Error): void }[] = [];

  constructor(warn: (message: string) => void, fail: (error: Error) => void) {
    this.#worker.postMessage(this.#server.mailbox.memory satisfies ToWorker);
    this.#worker.onerror = () => fail(new Error('the case runner did not load. Reload the page'));
    this.#worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
      if ('letter' in data) void this.#server.receive(data.letter);
      else if ('warning' in data) warn(data.warning);
      else if ('answer' in data) this.#waiting.shift()?.resolve(data.answer);
      else {
        const error = new WgkError(data.kind, data.message);
        this.#waiting.shift()?.reject(error);
        if (data.kind === 'device_lost' || data.kind === 'internal') fail(error);
      }
    };
  }

  ask(request: ToWorker): Promise<unknown> {
    this.#worker.postMessage(request);
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  end(reason: Error): void {
    this.#worker.onmessage = null;
    this.#worker.terminate();
    this.#server.close();
    for (const request of this.#waiting.splice(0)) request.reject(reason);
  }
}

/** The C++ case runner. After a stop or a lost device, the next request starts it afresh. */
export class Runner {
  #session?: Session;

  constructor(readonly warn: (message: string) => void) {}

  ask<Name extends keyof Commands>(
    name: Name,
    ...parameters: Parameters<Commands[Name]>
  ): Promise<ReturnType<Commands[Name]>> {
    return this.#current().ask([name, ...parameters]) as Promise<ReturnType<Commands[Name]>>;
  }

  /** Null where nothing names the file's operator. */
  async list(file: CaseFile): Promise<Case[] | null> {
    const { files } = this.#current();
    const id = files.get(file) ?? files.size;
    files.set(file, id);
    const listed = await this.ask('load', id, file.name, file.contents, file.op);
    return listed?.map((each, index) => ({ ...each, file, index })) ?? null;
  }

  async run({ file, index }: Case, timed: boolean): Promise<Report> {
    return this.ask('run', await this.#idOf(file), index, timed);
  }

  async explain({ file, index }: Case, withWgsl: boolean): Promise<string> {
    return this.ask('explain', await this.#idOf(file), index, withWgsl);
  }

  /** At once, even in the middle of a case. */
  stop(reason: Error = new Stopped('stopped')): void {
    this.#session?.end(reason);
    this.#session = undefined;
  }

  #current(): Session {
    return (this.#session ??= new Session(this.warn, (error) => this.stop(error)));
  }

  async #idOf(file: CaseFile): Promise<number> {
    if (!this.#current().files.has(file)) await this.list(file);
    return this.#current().files.get(file) ?? 0;
  }
}
