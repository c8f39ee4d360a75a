import type { Engine } from './engine.js';
import { refuse, shown } from './error.js';
import { warnOfUnknown } from './hints.js';
import { checked } from './host.js';
import type { Id } from './native.js';
import { bytesOf, type HostArray } from './values.js';

type Tokens = Iterable<number | bigint>;

export interface GeneratorOptions {
  /** The most tokens in the conversation: by default 4,096, or the model's own limit if lower. */
  context?: number;
}

export interface Sampling {
  /** The most tokens in the reply. By default, only a stop token or a full context ends it. */
  maxTokens?: number;
  /** Any of these is the reply's last token. */
  stop?: Tokens;
  /** 0, the default, always takes the likeliest token. */
  temperature?: number;
  /** Draws only from this many of the likeliest tokens. 0 means all. */
  topK?: number;
  /** And of those, only from the fewest whose probabilities add up to this. */
  topP?: number;
  seed?: number;
  signal?: AbortSignal;
}

const SAMPLING = ['maxTokens', 'stop', 'temperature', 'topK', 'topP', 'seed', 'signal'];

function whole(name: string, value: unknown): number {
  const number = typeof value === 'bigint' ? Number(value) : value;
  if (!Number.isSafeInteger(number)) refuse(`${name} is ${shown(value)}; expected a whole number`);
  return number as number;
}

function real(name: string, value: unknown): number {
  return typeof value === 'number'
    ? value
    : refuse(`${name} is ${shown(value)}; expected a number`);
}

function tokensIn(name: string, tokens: Tokens): number[] {
  if (typeof tokens === 'string' || !(Symbol.iterator in Object(tokens))) {
    refuse(`${name} is ${shown(tokens)}; expected a list of token ids`);
  }
  return Array.from(tokens, (token) => whole(`a token of ${name}`, token));
}

/** One conversation with a language model, in token ids. Its cache stays until `dispose`. */
export class Generator implements Disposable {
  readonly #engine: Engine;
  #id?: Id;
  /** Counts the replies, so that one can tell that another has replaced it. */
  #turn = 0;

  /** @internal */
  constructor(engine: Engine, model: Id, { context }: GeneratorOptions) {
    const limit = context === undefined ? undefined : whole('context', context);
    this.#engine = engine;
    this.#id = checked(engine.library.openGenerator(model, limit));
  }

  /** The prompts and replies so far. */
  get tokens(): number[] {
    return checked(this.#engine.library.conversation(this.#live())).tokens;
  }

  get context(): number {
    return checked(this.#engine.library.conversation(this.#live())).context;
  }

  /**
   * Adds `prompt` to the conversation, and yields the reply, which joins it token by token.
   * To cancel, leave the loop or abort the `signal`.
   */
  generate(prompt: Tokens = [], sampling: Sampling = {}): AsyncGenerator<number, void> {
    warnOfUnknown('generate', sampling, SAMPLING);
    const { maxTokens, stop = [], temperature = 0, topK = 0, topP = 1, seed = 0 } = sampling;
    checked(
      this.#engine.library.startReply(this.#live(), tokensIn('the prompt', prompt), {
        maxTokens: maxTokens === undefined ? undefined : whole('maxTokens', maxTokens),
        stop: tokensIn('stop', stop),
        temperature: real('temperature', temperature),
        topK: whole('topK', topK),
        topP: real('topP', topP),
        seed: whole('seed', seed),
      }),
    );
    return this.#reply(++this.#turn, sampling.signal);
  }

  /** Ends any reply, and keeps only the first `length` tokens, which need not be read again. */
  rewind(length: number): void {
    checked(this.#engine.library.rewind(this.#live(), whole('length', length)));
    this.#turn++;
  }

  dispose(): void {
    if (this.#id !== undefined && !this.#engine.closed)
      this.#engine.library.closeGenerator(this.#id);
    this.#id = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #live(): Id {
    return this.#id ?? refuse('this Generator is disposed');
  }

  async *#reply(turn: number, signal?: AbortSignal): AsyncGenerator<number, void> {
    const engine = this.#engine;
    for (let read: HostArray | undefined; turn === this.#turn;) {
      signal?.throwIfAborted();
      const next = checked(engine.library.advanceReply(this.#live(), read));
      read = undefined;
      if (next === undefined) return;
      if (typeof next === 'number') {
        yield next;
      } else if (next === null) {
        await engine.afterFaults(() => engine.backend.wait());
      } else {
        const reading = engine.read(next.id, bytesOf(next));
        engine.library.release(next.id);
        read = { ...next, bytes: new Uint8Array(await reading) };
      }
    }
  }
}
