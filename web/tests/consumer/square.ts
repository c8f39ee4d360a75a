import * as wgk from 'wgk';

export async function square(): Promise<string> {
  try {
    using gpu = await wgk.open();
    using a = gpu.upload(Float32Array.of(1, 2, 3, 4), [2, 2]);
    using y = gpu.gemm(a, a, { transB: true });
    return (await y.read(Float32Array)).join();
  } catch (error) {
    return error instanceof wgk.WgkError ? `${error.kind}: ${error.message}` : String(error);
  }
}

export async function typed(gpu: wgk.Device, a: wgk.Tensor): Promise<wgk.Nested> {
  using step = gpu.graph((x: wgk.Tensor, by: number) => ({ y: gpu.mul(x, by) }));
  return gpu.scope(() => step(a, 2).y.toArray());
}

export function mistakes(gpu: wgk.Device, a: wgk.Tensor): wgk.Tensor {
  // @ts-expect-error: Gemm has no such attribute
  gpu.gemm(a, a, { axis: 1 });
  // @ts-expect-error: Concat needs its axis
  gpu.concat([a, a]);
  // @ts-expect-error: Split gives a list
  return gpu.split(a, [1, 1]);
}
