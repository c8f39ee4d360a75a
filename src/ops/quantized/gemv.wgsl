// A GEMV. With few rows in A, the time goes into reading B, so each code is read once, straight into
// registers. A workgroup is n_threads x k_threads. The k_threads that share ROWS x COLUMNS results
// take turns along K, a chunk of WORDS words at a time, and reduce their sums at the end. Only ADJACENT
// of them are neighbours. The threads after those read the same values of A, which costs the cache less.
{% include "quantized/codes.wgsl" %}

alias Total = f32;
fn combine(a: Total, b: Total) -> Total { return a + b; }
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce %}
{{ workgroup_reduce("Total", "combine") }}

const ADJACENT = {{ ADJACENT }}u;
const COLUMNS = {{ COLUMNS }}u;
var<workgroup> shared_sums: array<array<f32, THREADS + 1u>, COLUMNS>;

fn chunk_at(at: u32) -> vec4u {
  return {% if WORDS == 4 %}load4_b(at){% else %}vec4u(load_b(at), load_b(at + 1u), 0u, 0u){% endif %};
}

fn a_values(row: u32, k: u32) -> vec4f {
  let values = load4_a(row * u.k + k);
  return {% if K_TAIL %}select(vec4f(), values, k + vec4u(0u, 1u, 2u, 3u) < vec4u(u.k)){% else %}values{% endif %};
}

fn dot_onto(sum: f32, a: vec4f, w: vec4f) -> f32 { return fma(a.w, w.w, fma(a.z, w.z, fma(a.y, w.y, fma(a.x, w.x, sum)))); }

// Each thread adds up one column for COLUMNS threads, so that none idles and little is left to reduce.
fn emit(local: u32, row: u32, first_column: u32) {
  let own = local & (COLUMNS - 1u);
  let sum = 0.0{% for c in range(COLUMNS) %} + shared_sums[own][(local & ~(COLUMNS - 1u)) + {{ c }}u]{% endfor %};
  let k_thread = (local & (u.k_threads - 1u)) / COLUMNS;
  let total = workgroup_reduce(sum, local, k_thread, u.k_threads / COLUMNS, COLUMNS);
  let column = first_column + (local >> u.k_threads_log2) * COLUMNS + own;
  if (k_thread == 0u && row < u.m && column < u.n) {
    store_y(row * u.n + column, total{% if BIAS %} + load_bias(column){% endif %});
  }
}

fn kernel(group: u32, local: u32) {
  let n_thread = (local / ADJACENT) & (u.n_threads - 1u);
  let k_thread = ((local / ADJACENT) >> u.n_threads_log2) * ADJACENT + (local & (ADJACENT - 1u));
  let across = group / u.row_tiles;
  let row = (group - across * u.row_tiles) * {{ ROWS }}u;
  let first_column = across * u.n_threads * COLUMNS;
  let column = first_column + n_thread * COLUMNS;

  {% for c in range(COLUMNS) %}
  {% for r in range(ROWS) %}
  var sum{{ r }}_{{ c }} = 0.0;
  {% endfor %}
  {% endfor %}
  // The columns' addresses hang on this one. Given one each, they would fill the registers.
  var at = column * u.words_in_row + k_thread * {{ WORDS }}u;
  for (var chunk = k_thread; chunk < u.chunks; chunk += u.k_threads) {
    let block = chunk >> u.chunks_in_block_log2;
    let first_scale = (at / {{ WORDS }}u) >> u.chunks_in_block_log2;
    {% for c in range(COLUMNS) %}
    var words{{ c }}: vec4u;
    var scale_word{{ c }}: u32;
    {% endfor %}
    // K is never 0 here. Behind a branch these loads start at once, rather than each at its use.
    {% if LOADS_FIRST %}if (u.k > 0u) {% endif %}{
      {% for c in range(COLUMNS) %}
      words{{ c }} = chunk_at(at + {{ c }}u * u.words_in_row);
      scale_word{{ c }} = word_scales(first_scale + {{ c }}u * u.blocks);
      {% endfor %}
    }
    {% for c in range(COLUMNS) %}
    let scale{{ c }} = scale_from(scale_word{{ c }}, first_scale + {{ c }}u * u.blocks);
    let zero_point{{ c }} = zero_point_of(column + {{ c }}u, block);
    {% for r in range(ROWS) %}
    var part{{ r }}_{{ c }} = 0.0;
    {% endfor %}
    {% endfor %}
    {% for q in range(WORDS * VEC4S_IN_WORD) %}
    {
      {% for r in range(ROWS) %}
      let a{{ r }} = a_values(row + {{ r }}u, chunk * {{ WORDS * VEC4S_IN_WORD * 4 }}u + {{ q * 4 }}u);
      {% endfor %}
      {% for c in range(COLUMNS) %}
      let w{{ c }} = unscaled_weights(words{{ c }}[{{ q // VEC4S_IN_WORD }}], {{ q % VEC4S_IN_WORD }}u, zero_point{{ c }});
      {% for r in range(ROWS) %}
      part{{ r }}_{{ c }} = dot_onto(part{{ r }}_{{ c }}, a{{ r }}, w{{ c }});
      {% endfor %}
      {% endfor %}
    }
    {% endfor %}
    {% for c in range(COLUMNS) %}
    {% for r in range(ROWS) %}
    sum{{ r }}_{{ c }} = fma(part{{ r }}_{{ c }}, scale{{ c }}, sum{{ r }}_{{ c }});
    {% endfor %}
    {% endfor %}
    at += u.k_threads * {{ WORDS }}u;
  }

  {% for r in range(ROWS) %}
  {% if r > 0 %}
  workgroupBarrier();
  {% endif %}
  {% for c in range(COLUMNS) %}
  shared_sums[{{ c }}][n_thread * u.k_threads + k_thread] = sum{{ r }}_{{ c }};
  {% endfor %}
  workgroupBarrier();
  emit(local, row + {{ r }}u, first_column);
  {% endfor %}
}
