// A workgroup counts the ones in one row of the mask.
fn add(a: i32, b: i32) -> i32 { return a + b; }
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce %}
{{ workgroup_reduce("i32", "add") }}

fn kernel(group: u32, local: u32) {
  var ones = 0;
  {% if MASK %}
  for (var i = local; i < u.size; i += THREADS) { ones += i32(load_mask(group * u.size + i) == 1); }
  {% endif %}
  let total = workgroup_reduce(ones, local, local, THREADS, 1u);
  if (local == 0u) { store_y(group, total); }
}
