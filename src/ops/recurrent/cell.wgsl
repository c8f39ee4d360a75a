// One unit's next state, from its gates' parts: the input's, and the hidden state's.
{% include "shader/lib/real.wgsl" %}
{% include "shader/lib/exponential.wgsl" %}

{% macro activation(name, i, wgsl) %}
fn {{ name }}(x: f32, direction: u32) -> f32 {
  let alpha = select(u.alpha_first{{ i }}, u.alpha_last{{ i }}, direction == 1u);
  let beta = select(u.beta_first{{ i }}, u.beta_last{{ i }}, direction == 1u);
  {% if wgsl.first != wgsl.last %}
  if (direction == 1u) { return {{ wgsl.last }}; }
  {% endif %}
  return {{ wgsl.first }};
}
{% endmacro %}
{{ activation("f", 0, F) }}
{% if FUNCTIONS > 1 %}
{{ activation("g", 1, G) }}
{% endif %}
{% if FUNCTIONS > 2 %}
{{ activation("h", 2, H) }}
{% endif %}

fn clipped(x: f32) -> f32 { return select(with_sign_of(u.clip, x), x, is_within(x, u.clip) || is_nan(x)); }

fn advance(state: vec4f, projected: vec4f, recurred: vec4f, peepholes: vec4f, d: u32, is_last: bool) -> vec4f {
  let sums = projected + recurred;
  {% if GATES == 1 %}
  return vec4f(f(clipped(sums.x), d), state.yzw);
  {% elif GATES == 4 %}
  let admit = f(clipped(sums.x + peepholes.x * state.y), d);
  let keep = select(f(clipped(sums.z + peepholes.z * state.y), d), 1.0 - admit, u.input_forget == 1u);
  let c = keep * state.y + admit * g(clipped(sums.w), d);
  return vec4f(f(clipped(sums.y + peepholes.y * c), d) * h(c, d), c, state.zw);
  {% elif PASSES == 1 %}
  let update = f(clipped(sums.x), d);
  let candidate = g(clipped(projected.z + f(clipped(sums.y), d) * recurred.z), d);
  return vec4f(mixed(candidate, state.x, update), state.yzw);
  {% else %}
  // R multiplies the state after its reset, so that takes x, and the old state and the update gate wait beside it.
  if (!is_last) { return vec4f(f(clipped(sums.y), d) * state.x, state.x, f(clipped(sums.x), d), state.w); }
  return vec4f(mixed(g(clipped(sums.z), d), state.y, state.z), state.yzw);
  {% endif %}
}

fn mixed(a: f32, b: f32, share: f32) -> f32 { return (1.0 - share) * a + share * b; }
