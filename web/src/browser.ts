import type { Implementation } from './adapters.js';
import { WgkError } from './error.js';

export const browser: Implementation = {
  name: 'browser',
  noAdapter:
    'Turn on graphics acceleration and WebGPU in the browser’s settings, or update the browser and the GPU’s driver',
  packedDot: () => navigator.gpu.wgslLanguageFeatures.has('packed_4x8_integer_dot_product'),
  gpu() {
    const { gpu } = navigator as { gpu?: GPU };
    if (gpu) return Promise.resolve(gpu);
    const message = isSecureContext
      ? 'this browser has no WebGPU. Use a current Chrome, Edge, Firefox or Safari'
      : 'WebGPU needs a secure page. Serve it over https, or from localhost';
    return Promise.reject(new WgkError('no_device', message));
  },
};
