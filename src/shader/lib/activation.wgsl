// For other families' kernels: the function that elementwise::set_activation chose.
{% if ACTIVATION == "x" %}
fn activate(x: f32) -> f32 { return x; }
{% else %}
{% include "shader/lib/functions.wgsl" %}
fn activate(value: f32) -> f32 {
  let x = opaque(value, u.zero);
  return {{ ACTIVATION }};
}
{% endif %}
fn activate4(x: vec4f) -> vec4f { return vec4f(activate(x.x), activate(x.y), activate(x.z), activate(x.w)); }
