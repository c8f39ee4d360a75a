// EngramGate. Each token has u.copies rows, which share its value and have scales of their own.
{% include "gated/rows.wgsl" %}

fn scale_index(row: u32, column: u32) -> u32 { return row % u.copies * u.length + column; }

fn terms(row: u32, column: u32) -> vec4f {
  let key = {{ LOAD }}key(row * u.length + column);
  let query = {{ LOAD }}query(row * u.length + column);
  let at = scale_index(row, column);
  let value = {{ "value_at(row, column)" if NORMED else "Unit()" }};
  return vec4f(sum_of_products(key, key), sum_of_products(query, query),
               sum_of_products(key * {{ LOAD }}key_norm_scale(at), query * {{ LOAD }}query_norm_scale(at)),
               sum_of_products(value, value));
}

// What each output multiplies the value by.
fn factors_from(sums: vec4f) -> vec2f {
  let score = sums.z * inverse_rms(sums.x) * inverse_rms(sums.y) * inverseSqrt(f32(u.length));
  let gate = activate(keep_nan(score, sign(score) * sqrt(max(abs(score), 1e-6))));
  return vec2f(gate, gate * inverse_rms(gate * gate * sums.w));
}

{% if GATES_ONLY %}
fn finish(row: u32, column: u32, factors: vec2f) {
  if (column == 0u) { store_gates(row, factors.x); }
}
{% else %}
fn value_at(row: u32, column: u32) -> Unit { return {{ LOAD }}value(row / u.copies * u.length + column); }

fn finish(row: u32, column: u32, factors: vec2f) {
  let i = row * u.length + column;
  let value = value_at(row, column);
  {{ STORE }}output(i, value * factors.x);
  {% if NORMED %}
  {{ STORE }}gated_value_normed(i, value * factors.y * {{ LOAD }}conv_norm_scale(scale_index(row, column)));
  {% endif %}
}
{% endif %}
