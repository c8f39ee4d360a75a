import { open, type Device } from '../index.js';

/** Programs set much here that only ONNX Runtime reads. */
type Settings = Record<string, unknown>;

export interface Env extends Settings {
  wasm: Settings;
  webgl: Settings;
  /** `device` is yours if you set it before the first session, and else the one that wgk opens. */
  webgpu: Settings & { device?: GPUDevice };
  /** Without `web`, on which Transformers.js would fetch ONNX Runtime's WebAssembly. */
  versions: { common: string };
}

export const env: Env = { wasm: {}, webgl: {}, webgpu: {}, versions: { common: 'wgk' } };

/** Sessions share a Device, so that one's outputs can be another's inputs. */
const devices = new Map<GPUDevice | undefined, Promise<Device>>();

async function openShared(given?: GPUDevice): Promise<Device> {
  const gpu = await open({ device: given });
  const { device } = gpu;
  devices.set(device, Promise.resolve(gpu));
  env.webgpu.device ??= device;
  void device.lost.then(() => {
    for (const key of [given, device]) devices.delete(key);
    if (!given && env.webgpu.device === device) delete env.webgpu.device;
  });
  return gpu;
}

export function sharedDevice(given = env.webgpu.device): Promise<Device> {
  let opening = devices.get(given);
  if (!opening) {
    devices.set(given, (opening = openShared(given)));
    opening.catch(() => devices.delete(given));
  }
  return opening;
}
