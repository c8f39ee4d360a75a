// Marks each sorted slice that differs from the one before it.
{% include "sort/slices.wgsl" %}

fn kernel(group: u32, local: u32) {
  let i = group * THREADS + local;
  if (i < u.size) { store_heads(i, i32(i == 0u || compare(load_order(i - 1u).x, load_order(i).x) != 0)); }
}
