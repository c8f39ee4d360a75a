import type { Implementation } from '../adapters.js';
import { messageOf, WgkError } from '../error.js';

const TOGGLES = ['allow_unsafe_apis', 'vulkan_enable_f16_on_nvidia', 'use_vulkan_memory_model'];

async function start(toggles: string[]): Promise<GPU> {
  try {
    const { create } = await import('webgpu');
    return create([
      `enable-dawn-features=${toggles.join()}`,
      'disable-dawn-features=timestamp_quantization',
    ]);
  } catch (error) {
    const advice = 'in Node, wgk needs the package webgpu; run `npm install webgpu`';
    throw new WgkError('no_device', `${advice} (${messageOf(error)})`);
  }
}

/** Keep it for as long as its devices: Dawn crashes once its GPU object is collected. */
export function dawn(...moreToggles: string[]): Implementation {
  let gpu: Promise<GPU> | undefined;
  return {
    name: 'Dawn',
    noAdapter: "Install the GPU's driver (on Linux, its Vulkan driver and libvulkan1)",
    packedDot: () => true,
    gpu: () => (gpu ??= start([...TOGGLES, ...moreToggles])),
  };
}
