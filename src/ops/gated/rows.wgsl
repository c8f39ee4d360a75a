// The threads of a row take up to four sums over it, and then read it again, mostly from the cache,
// to write its results. The includer defines `terms`, `factors_from` and `finish`.
{% from "normalize/row_reduce.wgsl" import row_reduce %}
{% include "shader/lib/activation.wgsl" %}
{% set LOAD = "load4_" if WIDE else "load_" %}
{% set STORE = "store4_" if WIDE else "store_" %}
alias Unit = {{ "vec4f" if WIDE else "f32" }};

fn add(a: f32, b: f32) -> f32 { return a + b; }
{{ row_reduce("add") }}

fn sum_of_products(a: Unit, b: Unit) -> f32 { return {{ "dot(a, b)" if WIDE else "a * b" }}; }
fn inverse_rms(squares: f32) -> f32 { return inverseSqrt(squares / f32(u.length) + u.epsilon); }

fn kernel(group: u32, local: u32) {
  let own_row = group * (THREADS / u.threads_per_row) + local / u.threads_per_row;
  let row = min(own_row, u.rows - 1u);
  let first = (local & (u.threads_per_row - 1u)) * {{ 4 if WIDE else 1 }}u;
  let step = u.threads_per_row * {{ 4 if WIDE else 1 }}u;
  var sums = vec4f();
  for (var column = first; column < u.length; column += step) { sums += terms(row, column); }
  {% for i in range(TOTALS) %}
  sums[{{ i }}] = row_reduce(sums[{{ i }}], {{ i }}u, local);
  {% endfor %}
  if (own_row >= u.rows) { return; }
  let factors = factors_from(sums);
  for (var column = first; column < u.length; column += step) { finish(row, column, factors); }
}
