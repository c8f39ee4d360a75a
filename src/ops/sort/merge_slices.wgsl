// Merges sorted runs of slices in pairs. A thread searches the other run for its own slice's place.
{% include "sort/slices.wgsl" %}

fn slice_at(i: u32) -> u32 { return select(load_order(i).x, i, u.run == 1u); }

fn kernel(group: u32, local: u32) {
  let i = group * THREADS + local;
  if (i >= u.size) { return; }
  let own = i & ~(u.run - 1u);
  let other = own ^ u.run;
  let slice = slice_at(i);
  // Of equal slices, those of the first run come first.
  let ahead_below = i32(other < own);
  var low = other;
  var high = min(other + u.run, u.size);
  while (low < high) {
    let middle = low + (high - low) / 2u;
    if (compare(slice_at(middle), slice) < ahead_below) { low = middle + 1u; } else { high = middle; }
  }
  store_merged(min(own, other) + (i - own) + (low - other), vec2u(slice, 0u));
}
