import { messageOf, WgkError } from './error.js';

const MATRIX_FEATURE = 'chromium-experimental-subgroup-matrix';
const FEATURES = ['shader-f16', 'subgroups', 'timestamp-query', MATRIX_FEATURE];
const LIMITS = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxBindingsPerBindGroup',
  'maxComputeWorkgroupStorageSize',
  'maxComputeInvocationsPerWorkgroup',
  'maxComputeWorkgroupSizeX',
  'maxComputeWorkgroupsPerDimension',
] as const;

export type Limits = Record<(typeof LIMITS)[number], number>;

interface MatrixShape {
  M: number;
  N: number;
  K: number;
}

interface MatrixInfo {
  subgroupMatrixConfigs?: (MatrixShape & { componentType: string; resultComponentType: string })[];
}

/** Where WebGPU comes from: a browser, or Dawn in Node. */
export interface Implementation {
  name: string;
  /** What to do where it finds no adapter. */
  noAdapter: string;
  /** Whether its WGSL has dot4I8Packed. */
  packedDot(): boolean;
  /** Throws where there is no WebGPU. */
  gpu(): Promise<GPU>;
}

/** A device as plain data, from which the C++ makes its Capabilities. */
export interface Description {
  name: string;
  driver: string;
  implementation: string;
  kind: 'discrete' | 'integrated' | 'unknown' | 'software';
  features: string[];
  limits: Limits;
  /** 0 where it varies. */
  subgroupSize: number;
  packedDot: boolean;
  /** Those from float16 to float32. */
  matrices: MatrixShape[];
  int8Matrices: MatrixShape[];
}

/** WebGPU does not say, so this goes by the vendor. It sets only how far work is split. */
function kindOf(info: GPUAdapterInfo): Description['kind'] {
  if (info.isFallbackAdapter) return 'software';
  if (info.vendor === 'nvidia') return 'discrete';
  return /^(intel|apple|arm|qualcomm|img-tec|samsung)$/.test(info.vendor)
    ? 'integrated'
    : 'unknown';
}

function limitsOf(limits: GPUSupportedLimits, ceilings: Partial<Limits> = {}): Limits {
  const lowered = LIMITS.map((name) => [name, Math.min(limits[name], ceilings[name] ?? 2 ** 40)]);
  return Object.fromEntries(lowered) as Limits;
}

export function describe(
  { features, limits }: GPUAdapter | GPUDevice,
  info: GPUAdapterInfo & MatrixInfo,
  implementation: Implementation,
): Description {
  const configs = features.has(MATRIX_FEATURE) ? (info.subgroupMatrixConfigs ?? []) : [];
  const shapes = (from: string, to: string): MatrixShape[] =>
    configs
      .filter((config) => config.componentType === from && config.resultComponentType === to)
      .map(({ M, N, K }) => ({ M, N, K }));
  return {
    name: info.device || `${info.vendor} ${info.architecture}`.trim() || 'WebGPU adapter',
    driver: info.description || 'an undisclosed driver',
    implementation: implementation.name,
    kind: kindOf(info),
    features: FEATURES.filter((feature) => features.has(feature)),
    limits: limitsOf(limits),
    subgroupSize: info.subgroupMinSize === info.subgroupMaxSize ? (info.subgroupMinSize ?? 0) : 0,
    packedDot: implementation.packedDot(),
    matrices: shapes('f16', 'f32'),
    int8Matrices: shapes('i8', 'i32'),
  };
}

/**
 * Best first. WebGPU cannot list adapters, only give one by preference. Of two that nothing tells
 * apart, only the better is listed.
 */
export async function findAdapters(implementation: Implementation): Promise<GPUAdapter[]> {
  const gpu = await implementation.gpu();
  const found = new Map<string, GPUAdapter>();
  for (const powerPreference of ['high-performance', 'low-power'] as const) {
    const adapter = await gpu.requestAdapter({ powerPreference });
    if (!adapter) continue;
    const traits = JSON.stringify(describe(adapter, adapter.info, implementation));
    if (!found.has(traits)) found.set(traits, adapter);
  }
  return [...found.values()];
}

/** Dawn in Node lists its matrix shapes on an adapter, but not on the adapter's devices. */
export async function infoOf(device: GPUDevice, from: Implementation): Promise<GPUAdapterInfo> {
  const own = device.adapterInfo;
  const adapters = device.features.has(MATRIX_FEATURE) ? await findAdapters(from) : [];
  const keys = ['vendor', 'architecture', 'device', 'description'] as const;
  return adapters.find(({ info }) => keys.every((key) => info[key] === own[key]))?.info ?? own;
}

export function noAdapter(implementation: Implementation): WgkError {
  return new WgkError('no_device', `WebGPU found no adapter. ${implementation.noAdapter}`);
}

/** With every feature and limit that wgk can use, unless `wanted` or `ceilings` ask for less. */
export async function requestDevice(
  adapter: GPUAdapter,
  wanted = FEATURES,
  ceilings: Partial<Limits> = {},
): Promise<GPUDevice> {
  const features = FEATURES.filter(
    (feature) => adapter.features.has(feature) && wanted.some((name) => feature.endsWith(name)),
  );
  try {
    return await adapter.requestDevice({
      requiredFeatures: features as GPUFeatureName[],
      requiredLimits: limitsOf(adapter.limits, ceilings),
    });
  } catch (error) {
    throw new WgkError('no_device', `cannot open the GPU: ${messageOf(error)}`);
  }
}
