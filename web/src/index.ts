/// <reference lib="esnext.disposable" preserve="true" />
/// <reference types="@webgpu/types" preserve="true" />

import { implementation, loadNative } from '#platform';

import { describe, infoOf, noAdapter, requestDevice } from './adapters.js';
import { DeviceCore, type Device } from './device.js';
import { Engine } from './engine.js';
import { messageOf, refuse, shown, WgkError } from './error.js';
import { warnOfUnknown } from './hints.js';
import type { Native } from './native.js';

export type { Attribute, Input, Options } from './arguments.js';
export type { Device } from './device.js';
export { WgkError, type ErrorKind } from './error.js';
export type { Generator, GeneratorOptions, Sampling } from './generator.js';
export type { Graph } from './graph.js';
export type { Nested } from './lists.js';
export type { Progress, StreamOptions } from './loading.js';
export type { Model, ModelOptions, RunOptions } from './model.js';
export type { MemoryUse, Port } from './native.js';
export type { NodeTime } from './profile.js';
export type { Source } from './sources.js';
export { Tensor } from './tensor.js';
export type { DType, Shape, TensorType, Values } from './values.js';

export interface OpenOptions {
  /** Your own device. wgk uses the features and limits that it has. */
  device?: GPUDevice;
}

let loading: Promise<Native> | undefined;

async function load(): Promise<Native> {
  try {
    const native = await loadNative();
    for (const op of native.operators()) DeviceCore.addMethod(op);
    return native;
  } catch (error) {
    loading = undefined;
    throw new WgkError('internal', `cannot load wgk's WebAssembly: ${messageOf(error)}`);
  }
}

async function deviceAndInfo(given?: GPUDevice): Promise<[GPUDevice, GPUAdapterInfo]> {
  if (given) return [given, await infoOf(given, implementation)];
  const gpu = await implementation.gpu();
  const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) throw noAdapter(implementation);
  return [await requestDevice(adapter), adapter.info];
}

/** Opens the best GPU, or takes your `device`. */
export async function open(options: OpenOptions = {}): Promise<Device> {
  warnOfUnknown('open', options, ['device']);
  const given = options.device;
  if (given !== undefined && !(Object(given) as Partial<GPUDevice>).queue) {
    refuse(`open: device is ${shown(given)}; expected a GPUDevice`);
  }
  const [native, [device, info]] = await Promise.all([(loading ??= load()), deviceAndInfo(given)]);
  const description = describe(device, info, implementation);
  const engine = await Engine.open(native, device, description);
  return new DeviceCore(engine, description.name, !given) as Device;
}
