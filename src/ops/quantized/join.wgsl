// The steps of FusedMatMulNBits after its products, for four results.
{% include "shader/lib/activation.wgsl" %}

fn kernel(group: u32, local: u32) {
  let i = (group * THREADS + local) * 4u;
  if (i > u.y_last) { return; }
  store4_y(i, activate4(load4_product(i)){{ " * load4_up(i)" if GATED }}{{ " + load4_residual(i)" if RESIDUAL }});
}
