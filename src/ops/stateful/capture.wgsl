// The first tokens of each sequence, as many as its count asks for, and then zeros.
{% include "stateful/sequences.wgsl" %}

fn kernel(group: u32, local: u32) {
  let i = group * THREADS + local;
  if (i > u.y_last) { return; }
  let sequence = i / u.lanes / u.capacity;
  let slot = i / u.lanes % u.capacity;
  let range = range_of(sequence);
  let captured = i32(slot) < load_counts(sequence) && range.x + slot < range.y;
  store_y(i, select(0.0, load_x((range.x + slot) * u.lanes + i % u.lanes), captured));
}
