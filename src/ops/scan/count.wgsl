// A workgroup counts the selected elements of one split.
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce %}
{% include "scan/selected.wgsl" %}
{{ workgroup_reduce("u32", "add") }}

fn kernel(group: u32, local: u32) {
  let end = min((group + 1u) * u.share, u.tested);
  var mine = 0u;
  for (var first = group * u.share + 8u * local; first < end; first += TILE) {
    mine += countOneBits(selected_from(first));
  }
  let total = workgroup_reduce(mine, local, local, THREADS, 1u);
  if (local == 0u) { store_counts(group, vec2u(total, 0u)); }
}
