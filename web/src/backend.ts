import { messageOf, WgkError, type ErrorKind } from './error.js';

// GPUBufferUsage and its like are not global in Node.
export const Usage = { MAP_READ: 1, COPY_SRC: 4, COPY_DST: 8, UNIFORM: 64, STORAGE: 128, QUERY: 512 };
const COMPUTE_STAGE = 4;
const MAP_READ = 1;

/** The C++ names each object by a number. */
export type Handle = number;

interface Pipeline {
  layout: GPUBindGroupLayout;
  /** Missing while it compiles. */
  compiled?: GPUComputePipeline;
  settled: Promise<unknown>;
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
  readonly buffers = new Map<Handle, GPUBuffer>();
  readonly #pipelines = new Map<Handle, Pipeline>();
  readonly #groups = new Map<Handle, GPUBindGroup>();
  #encoder?: GPUCommandEncoder;
  #pass?: GPUComputePassEncoder;
  #timer?: { querySet: GPUQuerySet; ticks: GPUBuffer };
  /** The last of the waiting commands. */
  #backlog?: Promise<void>;
  /** Creations and submits whose outcome is not known yet. */
  readonly #unsettled = new Set<Promise<unknown>>();
  #failure?: WgkError;

  constructor(readonly device: GPUDevice) {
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

  /** For a creation that nobody waits for: if it fails, so does the device. */
  dependOn(outcome: Promise<unknown>): void {
    const watched = outcome.catch((error: unknown) => {
      this.fail(error instanceof WgkError ? error.kind : 'internal', messageOf(error));
    });
    this.#unsettled.add(watched);
    void watched.then(() => this.#unsettled.delete(watched));
  }

  /** Resolves when every shader is compiled, and every submit so far has been accepted. */
  async settle(): Promise<void> {
    await this.#backlog;
    await Promise.all(this.#unsettled);
    this.check();
  }

  createBuffer(handle: Handle, size: number, uniform: boolean): Promise<void> {
    const usage = Usage.COPY_DST | (uniform ? Usage.UNIFORM : Usage.STORAGE | Usage.COPY_SRC);
    return this.#attempt('out-of-memory', 'out_of_memory', `no room for ${size} bytes`, () => {
      this.buffers.set(handle, this.device.createBuffer({ size, usage }));
    });
  }

  destroyBuffer(handle: Handle): void {
    const destroy = this.buffers.get(handle)?.destroy.bind(this.buffers.get(handle));
    this.buffers.delete(handle);
    if (destroy) void (this.#backlog?.then(destroy) ?? destroy());
  }

  createPipeline(
    handle: Handle,
    label: string,
    code: string,
    types: GPUBufferBindingType[],
  ): Promise<void> {
    const { device } = this;
    const layout = device.createBindGroupLayout({
      entries: types.map((type, binding) => ({ binding, visibility: COMPUTE_STAGE, buffer: { type } })),
    });
    const compile = async (): Promise<void> => {
      const what = `cannot create shader ${label}`;
      let module!: GPUShaderModule;
      await this.#attempt('validation', 'shader', what, () => {
        module = device.createShaderModule({ code });
      });
      try {
        pipeline.compiled = await device.createComputePipelineAsync({
          label,
          layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
          compute: { module, entryPoint: 'main' },
        });
      } catch (error) {
        throw this.#failure ?? new WgkError('shader', `${what}: ${messageOf(error)}`);
      }
    };
    const compiling = compile();
    const pipeline: Pipeline = { layout, settled: Promise.allSettled([compiling]) };
    this.#pipelines.set(handle, pipeline);
    return compiling;
  }

  /** `ranges` holds a buffer, an offset and a size for each binding. */
  createBindGroup(handle: Handle, pipeline: Handle, ranges: number[]): void {
    const entries = Array.from({ length: ranges.length / 3 }, (_, binding) => {
      const [buffer = 0, offset, size] = ranges.slice(3 * binding, 3 * binding + 3);
      return { binding, resource: { buffer: lookUp(this.buffers, buffer), offset, size } };
    });
    const { layout } = lookUp(this.#pipelines, pipeline);
    this.#groups.set(handle, this.device.createBindGroup({ layout, entries }));
  }

  releaseBindGroup(handle: Handle): void {
    this.#groups.delete(handle);
  }

  write(handle: Handle, offset: number, bytes: Uint8Array<ArrayBuffer>): void {
    const buffer = lookUp(this.buffers, handle);
    let data = bytes;
    // The caller may change `bytes` once this returns, and WebGPU writes only whole words.
    if (this.#backlog || bytes.length % 4 !== 0) {
      data = new Uint8Array(roundedUp(bytes.length));
      data.set(bytes);
    }
    this.#inOrder(() => this.device.queue.writeBuffer(buffer, offset, data));
  }

  dispatch(pipelineHandle: Handle, groupHandle: Handle, x: number, y: number): void {
    const pipeline = lookUp(this.#pipelines, pipelineHandle);
    const group = lookUp(this.#groups, groupHandle);
    if (!pipeline.compiled) this.#postpone(() => pipeline.settled);
    this.#inOrder(() => {
      if (!pipeline.compiled) throw new WgkError('shader', 'a shader did not compile');
      this.#pass ??= this.#commands().beginComputePass();
      this.#pass.setPipeline(pipeline.compiled);
      this.#pass.setBindGroup(0, group);
      this.#pass.dispatchWorkgroups(x, y);
    });
  }

  submit(): void {
    this.#inOrder(() => this.#submit());
  }

  /** Takes its copy in order with the other commands, whatever follows before it resolves. */
  async read(handle: Handle, offset: number, length: number): Promise<Uint8Array<ArrayBuffer>> {
    return this.#fetch(lookUp(this.buffers, handle), offset, length);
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
      this.#pass = this.#commands().beginComputePass({
        timestampWrites: { querySet, beginningOfPassWriteIndex: 0, endOfPassWriteIndex: 1 },
      });
    });
  }

  async stopTimer(): Promise<number> {
    const { querySet, ticks } = this.#timestamps();
    this.#inOrder(() => this.#commands().resolveQuerySet(querySet, 0, 2, ticks, 0));
    const [start = 0n, end = 0n] = new BigInt64Array((await this.#fetch(ticks, 0, 16)).buffer);
    return Number(end - start) / 1000;
  }

  #timestamps(): { querySet: GPUQuerySet; ticks: GPUBuffer } {
    return (this.#timer ??= {
      querySet: this.device.createQuerySet({ type: 'timestamp', count: 2 }),
      ticks: this.device.createBuffer({ size: 16, usage: Usage.QUERY | Usage.COPY_SRC }),
    });
  }

  async #fetch(source: GPUBuffer, offset: number, length: number): Promise<Uint8Array<ArrayBuffer>> {
    const size = roundedUp(length);
    const staging = this.device.createBuffer({ size, usage: Usage.MAP_READ | Usage.COPY_DST });
    try {
      this.#inOrder(() => this.#commands().copyBufferToBuffer(source, offset, staging, 0, size));
      this.submit();
      await this.settle();
      await staging.mapAsync(MAP_READ).catch((error: unknown) => {
        this.fail('device_lost', `the GPU device was lost (${messageOf(error)})`);
      });
      this.check();
      return new Uint8Array(staging.getMappedRange().slice(0, length));
    } finally {
      staging.destroy();
    }
  }

  /** The encoder, outside any pass. */
  #commands(): GPUCommandEncoder {
    this.#pass?.end();
    this.#pass = undefined;
    return (this.#encoder ??= this.device.createCommandEncoder());
  }

  #submit(): void {
    if (!this.#encoder) return;
    const encoder = this.#commands();
    this.#encoder = undefined;
    this.dependOn(
      this.#attempt('validation', 'internal', 'the GPU refused its commands', () => {
        this.device.queue.submit([encoder.finish()]);
      }),
    );
  }

  /** Error scopes, rather than an event, keep wgk's errors apart from those of the device's owner. */
  #attempt(filter: GPUErrorFilter, kind: ErrorKind, what: string, work: () => void): Promise<void> {
    this.check();
    this.device.pushErrorScope(filter);
    work();
    return this.device.popErrorScope().then((error) => {
      if (error) throw new WgkError(kind, `${what}: ${error.message.trim()}`);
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
