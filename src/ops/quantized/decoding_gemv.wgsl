// With few rows in A, the time goes into reading the weights, so each goes straight into registers.
// The k_threads that share ROWS x 4 results take turns along K, and reduce their sums at the end.
{% include "quantized/decoding.wgsl" %}
{% set CHUNK_PARTS = PARTS_IN_WORD if WORDS_ALIGN else 1 %}

fn combine(a: vec4f, b: vec4f) -> vec4f { return a + b; }
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce %}
{{ workgroup_reduce("vec4f", "combine") }}

fn values_of(row: u32, k: u32) -> vec4f {
  let values = load4_a(row * u.k + k);
  return {{ "values" if WORDS_ALIGN else "select(vec4f(), values, k + vec4u(0u, 1u, 2u, 3u) < vec4u(u.k))" }};
}

fn kernel(group: u32, local: u32) {
  prepare_format(local);
  let line = group / u.tiles_across;
  let product = line / u.tiles_down;
  let row = (line - product * u.tiles_down) * {{ ROWS }}u;
  let column = ((group - line * u.tiles_across) * THREADS + local) / u.k_threads * 4u;
  let k_thread = local % u.k_threads;
  let matrix = matrix_of(product);
  let row_in_a = product / u.repeats * u.m + row;

  var sums: array<vec4f, {{ ROWS }}>;
  for (var k = k_thread * {{ 4 * CHUNK_PARTS }}u; k < u.k; k += u.k_threads * {{ 4 * CHUNK_PARTS }}u) {
    {% for c in range(4) %}
    let chunk{{ c }} = fetch_chunk(matrix, column + {{ c }}u, k);
    {% endfor %}
    {% for part in range(CHUNK_PARTS) %}
    let weights{{ part }} = mat4x4f({% for c in range(4) %}chunk_part(chunk{{ c }}, {{ part }}u), {% endfor %});
    {% endfor %}
    let scales = vec4f({% for c in range(4) %}chunk_scale(chunk{{ c }}), {% endfor %});
    {% for r in range(ROWS) %}
    sums[{{ r }}] += scales * ({% for part in range(CHUNK_PARTS) %}{{ " + " if part > 0 }}values_of(row_in_a + {{ r }}u, k + {{ 4 * part }}u) * weights{{ part }}{% endfor %});
    {% endfor %}
  }

  for (var r = 0u; r < {{ ROWS }}u && row + r < u.m; r++) {
    let totals = workgroup_reduce(sums[0], local, k_thread, u.k_threads, 1u);
    for (var c = 0u; c < 4u && k_thread == 0u && column + c < u.n; c++) {
      store_y((product * u.m + row + r) * u.n + column + c, totals[c]);
    }
    // The sums move up in turn, so that they stay in registers.
    {% for r in range(1, ROWS) %}
    sums[{{ r - 1 }}] = sums[{{ r }}];
    {% endfor %}
    {{ "workgroupBarrier();" if ROWS > 1 }}
  }
}
