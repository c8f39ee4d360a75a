// Brings a model in. The C++ keeps its graph, and each large weight goes straight to the device.

import type { Engine } from './engine.js';
import { refuse, shown } from './error.js';
import { checked } from './host.js';
import type { Id, Loaded, Loading, Piece } from './native.js';
import { Pace } from './pace.js';
import { chunksOf, isBytes, opened, reaching, stepsOf } from './sources.js';
import type { Bytes, Opened, Source } from './sources.js';

export interface Progress {
  /** The model's name for an external data file. Missing for the model's own. */
  file?: string;
  /** In bytes, of that file. */
  loaded: number;
  /** Missing until it is known. A file's last report has it. */
  total?: number;
}

export interface StreamOptions {
  /** By the model's names for them. Any other is looked for beside a model that has a location. */
  externalData?: Record<string, Source>;
  onProgress?: (progress: Progress) => void;
  signal?: AbortSignal;
}

/** The C++ copies what it is fed, and stops at a weight. */
const FEED_BYTES = 2 ** 16;
/** Of one write to the device, and of the writes that may be under way. */
const WRITE_BYTES = 2 ** 22;
const BACKLOG_BYTES = 2 ** 24;

function viewOf(what: string, bytes: unknown): Uint8Array {
  if (!isBytes(bytes)) {
    const advice = typeof bytes === 'string' ? '. loadAsync takes a URL or a path' : '';
    refuse(`load: ${what} is ${shown(bytes)}; expected an ArrayBuffer or a Uint8Array${advice}`);
  }
  if (bytes instanceof ArrayBuffer) return new Uint8Array(bytes);
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

function* partsOf(bytes: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += WRITE_BYTES) yield bytes.subarray(at, at + WRITE_BYTES);
}

/** Takes one piece's bytes in their order: all of them on the host, or a part at a time. */
class Sink {
  #filled = 0;
  #buffer?: Uint8Array<ArrayBuffer>;

  constructor(
    readonly engine: Engine,
    readonly piece: Piece,
    readonly tensor?: Id,
  ) {}

  get missing(): number {
    return this.piece.length - this.#filled;
  }

  get contents(): Id | Uint8Array {
    return this.tensor ?? this.#buffer ?? new Uint8Array();
  }

  /** `bytes` start at `position` in the file. */
  take(bytes: Uint8Array, position: number): void {
    const { offset, length } = this.piece;
    const size = this.tensor === undefined ? length : Math.min(length, WRITE_BYTES);
    let rest = bytes.subarray(offset + this.#filled - position).subarray(0, this.missing);
    while (rest.length > 0) {
      const at = this.#filled % size;
      const part = rest.subarray(0, size - at);
      (this.#buffer ??= new Uint8Array(size)).set(part, at);
      this.#filled += part.length;
      rest = rest.subarray(part.length);
      if (this.tensor === undefined || (at + part.length < size && this.missing > 0)) continue;
      const end = at + part.length;
      this.engine.write(this.tensor, this.#filled - end, this.#buffer.subarray(0, end));
      if (this.missing === 0) this.#buffer = undefined;
    }
  }
}

class Loader {
  readonly #engine: Engine;
  readonly #loading: Loading;
  readonly #sinks: Sink[] = [];
  /** The model file's weights that went to the device as they came, by their offsets. */
  readonly #payloads = new Map<number, Sink>();
  #payload?: Sink;
  #position = 0;

  constructor(engine: Engine) {
    engine.backend.check();
    this.#engine = engine;
    this.#loading = new engine.native.Loading(engine.library);
  }

  /** For a file that is all there: its weights wait until the graph is accepted. */
  skim(file: Uint8Array): Piece[] {
    for (let at = 0; at < file.length;) {
      const { taken, payload } = checked(this.#loading.feed(file.subarray(at, at + FEED_BYTES)));
      at += taken + payload;
      if (at <= file.length) checked(this.#loading.pass());
    }
    return this.finish();
  }

  feed(bytes: Uint8Array): void {
    for (const start = this.#position; this.#position < start + bytes.length;) {
      const rest = bytes.subarray(this.#position - start);
      if (this.#payload) {
        const taken = Math.min(this.#payload.missing, rest.length);
        this.#payload.take(rest, this.#position);
        this.#position += taken;
        if (this.#payload.missing > 0) continue;
        this.#payload = undefined;
        checked(this.#loading.pass());
      } else {
        const { taken, payload } = checked(this.#loading.feed(rest.subarray(0, FEED_BYTES)));
        this.#position += taken;
        if (payload === 0) continue;
        this.#payload = this.#sink({ offset: this.#position, length: payload, onHost: false });
        this.#payloads.set(this.#position, this.#payload);
      }
    }
  }

  finish(): Piece[] {
    return checked(this.#loading.finish());
  }

  /** For a piece of a model file that was fed. The host seldom needs one. */
  async recall(piece: Piece): Promise<void> {
    const tensor = this.#payloads.get(piece.offset)?.tensor ?? refuse('the file is damaged');
    const contents = piece.onHost && new Uint8Array(await this.#engine.read(tensor, piece.length));
    checked(this.#loading.provide(piece, contents || tensor));
  }

  /** Gives a function that takes the file's bytes in their order, and nothing at its end. */
  reader(what: string, pieces: Piece[]): (bytes?: Uint8Array) => void {
    const waiting = pieces.toSorted((a, b) => b.offset - a.offset);
    let open: Sink[] = [];
    let position = 0;
    return (bytes) => {
      const end = position + (bytes?.length ?? 0);
      for (let next = waiting.at(-1); next && next.offset <= end; next = waiting.at(-1)) {
        open.push(this.#sink(next));
        waiting.pop();
      }
      for (const sink of open) {
        if (bytes) sink.take(bytes, position);
        if (sink.missing === 0) checked(this.#loading.provide(sink.piece, sink.contents));
      }
      open = open.filter((sink) => sink.missing > 0);
      position = end;
      const short = bytes ? undefined : (open[0]?.piece ?? waiting[0]);
      if (!short) return;
      const needed = `${short.length} are needed from offset ${short.offset}`;
      refuse(`${what}: it holds ${end} bytes, but ${needed}; is it cut short?`);
    };
  }

  build(): Loaded {
    return checked(this.#loading.build());
  }

  close(): void {
    this.#loading.delete();
    for (const { tensor } of this.#sinks) {
      if (tensor !== undefined && !this.#engine.closed) this.#engine.library.release(tensor);
    }
  }

  #sink(piece: Piece): Sink {
    const tensor = piece.onHost ? undefined : checked(this.#engine.library.reserve(piece.length));
    const sink = new Sink(this.#engine, piece, tensor);
    this.#sinks.push(sink);
    return sink;
  }
}

const plain = (name: string): string => name.replace(/^(\.\/)+/, '');

interface External<T> {
  name: string;
  /** What errors call it. */
  what: string;
  given?: T;
  needed: Piece[];
}

function externalFiles<T>(pieces: Piece[], given: Record<string, T>): External<T>[] {
  const sources = new Map(Object.entries(given).map(([name, source]) => [plain(name), source]));
  const files = new Map<string, Piece[]>();
  for (const piece of pieces) {
    if (piece.file === undefined) continue;
    if (!files.get(piece.file)?.push(piece)) files.set(piece.file, [piece]);
  }
  return Array.from(files, ([name, needed]) => {
    return { name, what: `external data "${name}"`, given: sources.get(plain(name)), needed };
  });
}

function refuseMissing(what: string): never {
  refuse(`${what}: the model needs this file, and it was not given`);
}

const ownPieces = (pieces: Piece[]): Piece[] => pieces.filter(({ file }) => file === undefined);

export function loadNow(engine: Engine, model: Bytes, external: Record<string, Bytes>): Loaded {
  const loader = new Loader(engine);
  try {
    const pieces = loader.skim(viewOf('the model', model));
    const own = { what: 'the file', given: model, needed: ownPieces(pieces) };
    for (const { what, given, needed } of [own, ...externalFiles(pieces, external)]) {
      const take = loader.reader(what, needed);
      for (const part of partsOf(viewOf(what, given ?? refuseMissing(what)))) take(part);
      take();
    }
    return loader.build();
  } finally {
    loader.close();
  }
}

export async function loadStreaming(
  engine: Engine,
  model: Source,
  { externalData = {}, onProgress, signal }: StreamOptions,
): Promise<Loaded> {
  let backlog = 0;
  const pace = new Pace();
  function check(): void {
    signal?.throwIfAborted();
    if (engine.closed) refuse('this Device is disposed');
  }

  async function pour(
    what: string,
    from: Opened,
    take: (bytes: Uint8Array) => void,
    file?: string,
  ) {
    let loaded = 0;
    for await (const chunk of chunksOf(what, from.contents, signal)) {
      for (const part of partsOf(viewOf(`a chunk of ${what}`, chunk))) {
        check();
        take(part);
        loaded += part.length;
        // A server that compresses may state too small a size.
        if (loaded !== from.size) {
          onProgress?.({ file, loaded, total: loaded < (from.size ?? 0) ? from.size : undefined });
        }
        backlog += part.length;
        if (backlog >= BACKLOG_BYTES) await engine.backend.wait();
        backlog %= BACKLOG_BYTES;
        if (pace.isDue) await pace.rest();
      }
    }
    onProgress?.({ file, loaded, total: loaded });
  }

  check();
  const loader = new Loader(engine);
  try {
    const own = await opened('the model', model, signal);
    await pour('the model', own, (bytes) => loader.feed(bytes));
    const pieces = loader.finish();
    const files = externalFiles(pieces, externalData).map(({ name, what, given, needed }) => {
      const beside = given === undefined ? (own.beside ?? refuseMissing(what)) : undefined;
      const open = (): Promise<Opened> =>
        beside
          ? reaching(what, () => beside(stepsOf(what, name)), signal)
          : opened(what, given as Source, signal);
      return { name, what, needed, open };
    });
    for (const piece of ownPieces(pieces)) await loader.recall(piece);
    for (const { name, what, needed, open } of files) {
      const take = loader.reader(what, needed);
      await pour(what, await open(), take, name);
      take();
    }
    await engine.backend.settle();
    check();
    return loader.build();
  } finally {
    loader.close();
  }
}
