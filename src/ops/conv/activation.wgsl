{% if ACTIVATION %}
{% include "shader/lib/activation.wgsl" %}
{% else %}
// A clip between finite bounds. NaN, and an infinity on a side with no bound, pass by their bits.
fn activate(x: f32) -> f32 {
  let passes = (bitcast<u32>(x) > u.last_clipped_negative) | (bitcast<i32>(x) > bitcast<i32>(u.last_clipped_positive));
  return select(min(max(x, u.low), u.high), x, passes);
}
fn activate4(x: vec4f) -> vec4f { return vec4f(activate(x.x), activate(x.y), activate(x.z), activate(x.w)); }
{% endif %}
