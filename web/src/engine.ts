import type { Description } from './adapters.js';
import { Backend, Usage, type Handle } from './backend.js';
import { refuse, shown, WgkError } from './error.js';
import { checked, perform, returningErrors } from './host.js';
import type { Id, Library, Made, Native } from './native.js';
import { bytesOf, type TensorType } from './values.js';

/** The C++ library on one device, and the waiting that the C++ cannot do here. */
export class Engine {
  /** Takes the timers that the C++ stops, while a model is profiled. */
  timers?: Promise<number>[];
  /** The tensors that were made in the innermost scope. */
  scope?: Set<Disposable>;
  /** Whether a graph is being recorded. */
  recording = false;
  #library?: Library;
  readonly #adopted = new WeakMap<GPUBuffer, Handle>();

  static async open(native: Native, device: GPUDevice, description: Description): Promise<Engine> {
    const backend = new Backend(device);
    const trial = native.matrixTrial(description);
    const [outcome] = await Promise.allSettled([
      trial && backend.createPipeline(0, 'matrix trial', trial, []),
    ]);
    backend.check();
    const host = returningErrors((command, ...parameters) => {
      if (command === 'stopTimer' && engine.timers) {
        engine.timers.push(backend.stopTimer());
        return 0;
      }
      if (command === 'read' || command === 'wait' || command === 'stopTimer') {
        throw new WgkError('unsupported', 'this would wait for the GPU, which JavaScript cannot');
      }
      const creation = perform(backend, command, parameters);
      if (creation instanceof Promise) backend.dependOn(creation);
    });
    const matricesCompile = outcome.status === 'fulfilled';
    const engine = new Engine(
      native,
      backend,
      new native.Library(host, description, matricesCompile),
    );
    return engine;
  }

  private constructor(
    readonly native: Native,
    readonly backend: Backend,
    library: Library,
  ) {
    this.#library = library;
  }

  get library(): Library {
    return this.#library ?? refuse('this Device is disposed, and its tensors with it');
  }

  get closed(): boolean {
    return !this.#library;
  }

  wrap(buffer: GPUBuffer, type: TensorType): Made {
    const { usage, size } = Object(buffer) as Partial<GPUBuffer>;
    if (usage === undefined || size === undefined) {
      refuse(`wrap: the buffer is ${shown(buffer)}; expected a GPUBuffer`);
    }
    if (!(usage & Usage.STORAGE)) refuse('wrap: the buffer lacks GPUBufferUsage.STORAGE');
    const needed = Math.ceil(bytesOf(type) / 4) * 4;
    if (size < needed) {
      refuse(
        `wrap: the buffer has ${size} bytes, but ${type.dtype} ${shown(type.shape)} needs ${needed}`,
      );
    }
    // One handle for each buffer, so that the C++ sees two tensors overlap.
    const handle = this.#adopted.get(buffer) ?? checked(this.library.adopt());
    this.#adopted.set(buffer, handle);
    const made = checked(this.library.wrap(type, handle));
    this.backend.borrow(handle, buffer);
    return made;
  }

  /** Into a tensor that no waiting call uses. `offset` is a multiple of 4. */
  write(tensor: Id, offset: number, bytes: Uint8Array<ArrayBuffer>): void {
    this.backend.write(checked(this.library.bufferOf(tensor, true)), offset, bytes);
    this.backend.flushWrites();
  }

  async read(tensor: Id, length: number): Promise<ArrayBuffer> {
    const handle = checked(this.library.bufferOf(tensor, false));
    const bytes = await this.afterFaults(() =>
      length > 0 ? this.backend.read(handle, 0, length) : Promise.resolve(new Uint8Array()),
    );
    return bytes.buffer;
  }

  /** Submits, and rejects if a kernel has met an index out of range since this last ran. */
  async afterFaults<T>(next: () => Promise<T>): Promise<T> {
    const records: Promise<Uint8Array>[] = [];
    this.backend.check();
    checked(
      this.library.handOverFaults((buffer, bytes) => {
        records.push(this.backend.read(buffer, 0, bytes));
      }),
    );
    const [result, record] = await Promise.all([next(), ...records]);
    if (record?.some(Boolean)) checked(this.library.raiseFaults(record));
    return result;
  }

  /** What is enqueued still runs. */
  close(): void {
    this.#library?.submit();
    this.#library?.delete();
    this.#library = undefined;
    this.backend.trim();
  }
}
