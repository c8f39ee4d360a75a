// The last u.past ids of each sequence, for the next call.
{% include "ngram/history.wgsl" %}

fn kernel(group: u32, local: u32) {
  let i = group * THREADS + local;
  if (i <= u.y_last) { store_y(i, narrowed(id_at(i / u.past, u.positions + i % u.past))); }
}
