// Element i is start + i * delta. A constant is a sequence of bits with a delta of zero.
{% if REAL %}
fn element(i: u32) -> f32 { return fma(f32(i), u.delta, u.start); }
{% else %}
{% include "shader/lib/int64.wgsl" %}
fn element(i: u32) -> Element_y {
  let value = add64(vec2u(u.start0, u.start1), multiply64(vec2u(i, 0u), vec2u(u.delta0, u.delta1)));
  return value{% if not WIDE %}.x{% endif %};
}
{% endif %}

fn kernel(group: u32, local: u32) {
  let i = (group * THREADS + local) * 4u;
  if (i <= u.y_last) {
    store4_y(i, Vec4_y(element(i), element(i + 1u), element(i + 2u), element(i + 3u)));
  }
}
