import { messageOf, WgkError, type ErrorKind } from './error.js';

// GPUBufferUsage and its like are not global in Node.
export const Usage = {
  MAP_READ: 1,
  COPY_SRC: 4,
  COPY_DST: 8,
  UNIFORM: 64,
  STORAGE: 128,
  QUERY: 512,
};
const COMPUTE_STAGE = 4;
const MAP_READ = 1;
/** Making a buffer costs more than a small read, so this many of this size are kept. */
const IDLE_STAGING = 4;
const STAGING_BYTES = 2 ** 20;

/** The C++ names each object by a number. */
export type Handle = number;

interface Pipeline {
  layout: GPUBindGroupLayout;
  /** Missing while it compiles. */
  compiled?: GPUComputePipeline;
  settled?: Promise<unknown>;
}

const roundedUp = (bytes: number): number => Math.ceil(bytes / 4) * 4;

function lookUp<T>(objects: Map<Handle, T>, handle: Handle): T {
  const object = objects.get(handle);
  if (!object) throw new WgkError('internal', `GPU object ${handle} does not exist`);
  return object;
}

/**
 * The commands of src/runtime/backend.h, on a GPUDevice. No command blocks: those that follow a
 * dispatch whose pipeline is still compiling wait in a backlog, and keep their order.
 */
export class Backend {
  readonly #buffers = new Map<Handle, GPUBuffer>();
  /** How many tensors use each of the caller's buffers. */
  readonly #loans = new Map<Handle, number>();
  readonly #pipelines = new Map<Handle, Pipeline>();
  readonly #groups = new Map<Handle, GPUBindGroup>();
  readonly #idleStaging: GPUBuffer[] = [];
  #readsInFlight = 0;
  #encoder?: GPUCommandEncoder;
  /** With what is set in it. */
  #pass?: { encoder: GPUComputePassEncoder; pipeline?: Pipeline; group?: GPUBindGroup };
  #timer?: { querySet: GPUQuerySet; ticks: GPUBuffer };
  /** The last of the waiting commands. */
  #backlog?: Promise<void>;
  /** Creations and submits whose outcome is not known yet. */
  readonly #unsettled = new Set<Promise<unknown>>();
  #failure?: WgkError;

  /** With `mayBlock`, pipelines compile on this thread: Dawn in Node spins while it waits for another. */
  constructor(
    readonly device: GPUDevice,
    readonly mayBlock = false,
  ) {
    // The device must not keep a closed backend alive.
    const backend = new WeakRef(this);
    void device.lost.then(({ message }) => {
      backend.deref()?.fail('device_lost', `the GPU device was lost (${message})`);
    });
  }

  /** From here on nothing on the device can be trusted, and every command says why. */
  fail(kind: ErrorKind, message: string): void {
    const advice = 'Open a new device, and upload its tensors again';
    this.#failure ??= new WgkError(kind, `${message}. ${advice}`);
  }

  check(): void {
    if (this.#failure) throw this.#failure;
  }

  /** Frees what it keeps for later reads. */
  trim(): void {
    for (const buffer of this.#idleStaging.splice(0)) buffer.destroy();
  }

  /** For a creation that nobody waits for: if it fails, so does the device. */
  dependOn(outcome: Promise<unknown>): void {
    const watched = outcome.catch((error: unknown) => {
      this.fail(error instanceof WgkError ? error.kind : 'internal', messageOf(error));
    });
    this.#unsettled.add(watched);
    void watched.then(() => this.#unsettled.delete(watched));
  }

  /** Resolves when no command so far is waiting for a shader. */
  async queued(): Promise<void> {
    await this.#backlog;
    this.check();
  }

  /** Resolves when every shader is compiled, and every submit so far has been accepted. */
  async settle(): Promise<void> {
    await this.queued();
    await Promise.all(this.#unsettled);
    this.check();
  }

  createBuffer(handle: Handle, size: number, uniform: boolean): Promise<void> {
    const usage = Usage.COPY_DST | (uniform ? Usage.UNIFORM : Usage.STORAGE | Usage.COPY_SRC);
    return this.#attempt('out-of-memory', 'out_of_memory', `no room for ${size} bytes`, () => {
      this.#buffers.set(handle, this.device.createBuffer({ size, usage }));
    });
  }

  destroyBuffer(handle: Handle): void {
    const buffer = this.buffer(handle);
    this.#buffers.delete(handle);
    if (this.#backlog) void this.#backlog.then(() => buffer.destroy());
    else buffer.destroy();
  }

  buffer(handle: Handle): GPUBuffer {
    return lookUp(this.#buffers, handle);
  }

  borrow(handle: Handle, buffer: GPUBuffer): void {
    this.#buffers.set(handle, buffer);
    this.#loans.set(handle, (this.#loans.get(handle) ?? 0) + 1);
  }

  giveBack(handle: Handle): void {
    const loans = lookUp(this.#loans, handle) - 1;
    if (loans > 0) this.#loans.set(handle, loans);
    else for (const map of [this.#loans, this.#buffers]) map.delete(handle);
  }

  createPipeline(
    handle: Handle,
    label: string,
    code: string,
    types: GPUBufferBindingType[],
  ): Promise<void> {
    const layout = this.device.createBindGroupLayout({
      entries: types.map((type, binding) => ({
        binding,
        visibility: COMPUTE_STAGE,
        buffer: { type },
      })),
    });
    const pipeline: Pipeline = { layout };
    const compiling = this.#compile(label, code, layout).then((compiled) => {
      pipeline.compiled = compiled;
    });
    pipeline.settled = Promise.allSettled([compiling]);
    this.#pipelines.set(handle, pipeline);
    return compiling;
  }

  /** `ranges` holds a buffer, an offset and a size for each binding. */
  createBindGroup(handle: Handle, pipeline: Handle, ranges: number[]): void {
    const entries = Array.from({ length: ranges.length / 3 }, (_, binding) => {
      const [buffer = 0, offset, size] = ranges.slice(3 * binding, 3 * binding + 3);
      return { binding, resource: { buffer: this.buffer(buffer), offset, size } };
    });
    const { layout } = lookUp(this.#pipelines, pipeline);
    this.#groups.set(handle, this.device.createBindGroup({ layout, entries }));
  }

  write(handle: Handle, offset: number, bytes: Uint8Array<ArrayBuffer>): void {
    const buffer = this.#usable(handle, 'COPY_DST');
    let data = bytes;
    // The caller may change `bytes` once this returns, and WebGPU writes only whole words.
    if (this.#backlog || bytes.length % 4 !== 0) {
      data = new Uint8Array(roundedUp(bytes.length));
      data.set(bytes);
    }
    this.#inOrder(() => this.device.queue.writeBuffer(buffer, offset, data));
  }

  /** Four words each: a pipeline, a bind group and a grid. A pipeline of 0 releases the group. */
  dispatchAll(words: Uint32Array): void {
    for (let i = 0; i < words.length; i += 4) {
      const [pipeline, group] = [words[i] ?? 0, words[i + 1] ?? 0];
      if (pipeline === 0) this.#groups.delete(group);
      else this.#dispatch(pipeline, group, words[i + 2] ?? 0, words[i + 3] ?? 0);
    }
  }

  /** Lets the browser reuse the memory of the writes so far, once they are done. */
  flushWrites(): void {
    this.#inOrder(() => this.device.queue.submit([]));
  }

  #dispatch(pipelineHandle: Handle, groupHandle: Handle, x: number, y: number): void {
    const pipeline = lookUp(this.#pipelines, pipelineHandle);
    const group = lookUp(this.#groups, groupHandle);
    if (!pipeline.compiled) this.#postpone(() => pipeline.settled);
    this.#inOrder(() => {
      if (!pipeline.compiled) throw new WgkError('shader', 'a shader did not compile');
      const pass = (this.#pass ??= { encoder: this.#commands().beginComputePass() });
      if (pass.pipeline !== pipeline) pass.encoder.setPipeline(pipeline.compiled);
      if (pass.group !== group) pass.encoder.setBindGroup(0, group);
      pass.pipeline = pipeline;
      pass.group = group;
      pass.encoder.dispatchWorkgroups(x, y);
    });
  }

  submit(): void {
    this.#inOrder(() => this.#submit());
  }

  /** Takes its copy in order with the other commands, whatever follows before it resolves. */
  async read(handle: Handle, offset: number, length: number): Promise<Uint8Array<ArrayBuffer>> {
    return this.#fetch(this.#usable(handle, 'COPY_SRC'), offset, length);
  }

  async wait(): Promise<void> {
    this.submit();
    await this.settle();
    await this.device.queue.onSubmittedWorkDone();
    this.check();
  }

  startTimer(): void {
    const { querySet } = this.#timestamps();
    this.#inOrder(() => {
      const timestampWrites = { querySet, beginningOfPassWriteIndex: 0, endOfPassWriteIndex: 1 };
      this.#pass = { encoder: this.#commands().beginComputePass({ timestampWrites }) };
    });
  }

  async stopTimer(): Promise<number> {
    const { querySet, ticks } = this.#timestamps();
    this.#inOrder(() => this.#commands().resolveQuerySet(querySet, 0, 2, ticks, 0));
    const [start = 0n, end = 0n] = new BigInt64Array((await this.#fetch(ticks, 0, 16)).buffer);
    return Number(end - start) / 1000;
  }

  async #compile(
    label: string,
    code: string,
    layout: GPUBindGroupLayout,
  ): Promise<GPUComputePipeline> {
    const { device } = this;
    const what = `cannot create shader ${label}`;
    const descriptor = await this.#attempt('validation', 'shader', what, () => ({
      label,
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module: device.createShaderModule({ code }), entryPoint: 'main' },
    }));
    if (this.mayBlock) {
      return this.#attempt('validation', 'shader', what, () =>
        device.createComputePipeline(descriptor),
      );
    }
    return device.createComputePipelineAsync(descriptor).catch((error: unknown) => {
      throw this.#failure ?? new WgkError('shader', `${what}: ${messageOf(error)}`);
    });
  }

  #usable(handle: Handle, usage: 'COPY_SRC' | 'COPY_DST'): GPUBuffer {
    const buffer = this.buffer(handle);
    if (buffer.usage & Usage[usage]) return buffer;
    throw new WgkError('invalid_argument', `the wrapped buffer lacks GPUBufferUsage.${usage}`);
  }

  #timestamps(): { querySet: GPUQuerySet; ticks: GPUBuffer } {
    return (this.#timer ??= {
      querySet: this.device.createQuerySet({ type: 'timestamp', count: 2 }),
      ticks: this.device.createBuffer({ size: 16, usage: Usage.QUERY | Usage.COPY_SRC }),
    });
  }

  async #fetch(
    source: GPUBuffer,
    offset: number,
    length: number,
  ): Promise<Uint8Array<ArrayBuffer>> {
    const size = roundedUp(length);
    const noRoom = `no room to read ${size} bytes`;
    const [staging, created] = this.#stagingFor(size, noRoom);
    let reusable = false;
    this.#readsInFlight++;
    try {
      // A new buffer's copy has a submit of its own, so that a lack of memory fails only this read.
      const hasRoom = created?.then(
        () => true,
        () => false,
      );
      if (hasRoom) this.submit();
      this.#inOrder(() => {
        this.#commands().copyBufferToBuffer(source, offset, staging, 0, size);
        this.#submit(hasRoom);
      });
      if (this.#backlog) await this.queued();
      await created;
      const mapped = Promise.allSettled([staging.mapAsync(MAP_READ, 0, size)]);
      await this.settle();
      const [outcome] = await mapped;
      if (outcome.status === 'rejected') {
        if (outcome.reason instanceof RangeError) throw outcome.reason;
        this.fail('device_lost', `the GPU device was lost (${messageOf(outcome.reason)})`);
      }
      this.check();
      const bytes = new Uint8Array(staging.getMappedRange(0, size).slice(0, length));
      reusable = staging.size === STAGING_BYTES && this.#idleStaging.length < IDLE_STAGING;
      return bytes;
    } catch (error) {
      // This is how WebGPU and JavaScript say that the host has no memory left.
      throw error instanceof RangeError ? new WgkError('out_of_memory', noRoom) : error;
    } finally {
      this.#readsInFlight--;
      if (reusable) staging.unmap();
      else staging.destroy();
      if (reusable) this.#idleStaging.push(staging);
    }
  }

  /** With the outcome of its creation, unless it has served before. */
  #stagingFor(bytes: number, noRoom: string): [GPUBuffer, Promise<void>?] {
    const idle = bytes <= STAGING_BYTES ? this.#idleStaging.pop() : undefined;
    if (idle) return [idle];
    let buffer!: GPUBuffer;
    const created = this.#attempt('out-of-memory', 'out_of_memory', noRoom, () => {
      const size = this.#readsInFlight < IDLE_STAGING ? Math.max(bytes, STAGING_BYTES) : bytes;
      buffer = this.device.createBuffer({ size, usage: Usage.MAP_READ | Usage.COPY_DST });
    });
    return [buffer, created];
  }

  /** The encoder, outside any pass. */
  #commands(): GPUCommandEncoder {
    this.#pass?.encoder.end();
    this.#pass = undefined;
    return (this.#encoder ??= this.device.createCommandEncoder());
  }

  /** A refusal fails the device, unless `mustWork` turns out false. */
  #submit(mustWork: Promise<boolean> | true = true): void {
    if (!this.#encoder) return;
    const encoder = this.#commands();
    this.#encoder = undefined;
    const accepted = this.#attempt('validation', 'internal', 'the GPU refused its commands', () => {
      this.device.queue.submit([encoder.finish()]);
    });
    this.dependOn(
      accepted.catch(async (error: unknown) => {
        if (await mustWork) throw error;
      }),
    );
  }

  /** Error scopes, rather than an event, keep wgk's errors apart from those of the device's owner. */
  #attempt<T>(filter: GPUErrorFilter, kind: ErrorKind, what: string, work: () => T): Promise<T> {
    this.check();
    this.device.pushErrorScope(filter);
    const result = work();
    return this.device.popErrorScope().then((error) => {
      if (error) throw new WgkError(kind, `${what}: ${error.message.trim()}`);
      return result;
    });
  }

  #inOrder(command: () => void): void {
    this.check();
    if (this.#backlog) this.#postpone(command);
    else command();
  }

  #postpone(step: () => unknown): void {
    const run = async (before?: Promise<void>): Promise<void> => {
      await before;
      try {
        if (!this.#failure) await step();
      } catch (error) {
        this.fail('internal', messageOf(error));
      }
      if (this.#backlog === last) this.#backlog = undefined;
    };
    const last = run(this.#backlog);
    this.#backlog = last;
  }
}
