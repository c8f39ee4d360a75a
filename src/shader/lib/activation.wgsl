// For other families' kernels: the function that elementwise::set_activation chose.
{% if ACTIVATION != "x" %}
{% include "shader/lib/functions.wgsl" %}
{% endif %}
fn activate(x: f32) -> f32 { return {{ ACTIVATION }}; }
fn activate4(x: vec4f) -> vec4f { return vec4f(activate(x.x), activate(x.y), activate(x.z), activate(x.w)); }
