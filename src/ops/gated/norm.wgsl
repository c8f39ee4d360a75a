// GatedRMSNorm.
{% include "gated/rows.wgsl" %}

fn terms(row: u32, column: u32) -> vec4f {
  let x = {{ LOAD }}X(row * u.length + column);
  return vec4f(sum_of_products(x, x));
}

fn factors_from(sums: vec4f) -> f32 { return inverse_rms(sums.x); }

fn finish(row: u32, column: u32, factor: f32) {
  let i = row * u.length + column;
  let gate = activate{{ "4" if WIDE }}({{ LOAD }}gate(i));
  {{ STORE }}Y(i, {{ LOAD }}X(i) * factor * {{ LOAD }}scale(column) * gate);
}
