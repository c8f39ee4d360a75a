// A thread adds up one element of Y. Two's complement makes signed and unsigned sums the same.
{% include "shader/lib/int64.wgsl" %}
{% from "shader/lib/broadcast.wgsl" import broadcast_offsets %}
{{ broadcast_offsets("u32") }}

fn kernel(group: u32, local: u32) {
  let i = group * THREADS + local;
  if (i > u.y_last) { return; }
  let first = offsets_of(i);
  var sum = Element_y();
  for (var k = 0u; k < u.k; k++) {
    let a = load_x0(first[0] + k);
    let b = load_x1(first[1] + k * u.n);
    sum = {{ "add64(sum, multiply64(a, b))" if WIDE else "sum + a * b" }};
  }
  store_y(i, sum);
}
