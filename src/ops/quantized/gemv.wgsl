// A GEMV. With few rows in A, the time goes into reading B, so each code is read once, straight into
// registers. A workgroup is n_threads x k_threads. The k_threads that share ROWS x COLUMNS results
// take turns along K, a chunk of WORDS words at a time, and reduce their sums at the end. Only ADJACENT
// of them are neighbours. The threads after those read the same values of A, which costs the cache less.
//
// A normalisation needs no pass of its own. Its scale applies as A is read, A's squares are summed
// beside the products, and the root divides the finished sums.
{% include "quantized/codes.wgsl" %}
{% include "shader/lib/activation.wgsl" %}

// A result's sum for each matrix of weights, and then that of A's squares.
{% set PARTS = WEIGHTS + NORM %}
alias Total = {{ "f32" if PARTS == 1 else "vec" ~ PARTS ~ "f" }};
fn combine(a: Total, b: Total) -> Total { return a + b; }
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce %}
{{ workgroup_reduce("Total", "combine") }}

const ADJACENT = {{ ADJACENT }}u;
const COLUMNS = {{ COLUMNS }}u;
var<workgroup> shared_sums: array<array<Total, THREADS + 1u>, COLUMNS>;

{% for w in range(WEIGHTS) %}
fn chunk_at{{ w }}(at: u32) -> vec4u {
  {% if WORDS == 4 %}
  return load4_codes{{ w }}(at);
  {% else %}
  return vec4u({% for i in range(4) %}{{ "load_codes" ~ w ~ "(at + " ~ i ~ "u)" if i < WORDS else "0u" }}, {% endfor %});
  {% endif %}
}
{% endfor %}

fn within_k(values: vec4f, k: u32) -> vec4f {
  return {% if K_TAIL %}select(vec4f(), values, k + vec4u(0u, 1u, 2u, 3u) < vec4u(u.k)){% else %}values{% endif %};
}

fn dot_onto(sum: f32, a: vec4f, w: vec4f) -> f32 { return fma(a.w, w.w, fma(a.z, w.z, fma(a.y, w.y, fma(a.x, w.x, sum)))); }

{% for w in range(WEIGHTS) %}
fn product{{ w }}(total: Total, column: u32) -> f32 {
  {% if NORM %}
  let inverse = inverseSqrt(total[{{ WEIGHTS }}] / f32(u.k) + u.epsilon);
  {% endif %}
  return total{{ "[" ~ w ~ "]" if PARTS > 1 }}{{ " * inverse" if NORM }}{% if BIAS %} + load_bias{{ w }}(column){% endif %};
}
{% endfor %}

// Each thread adds up one column for COLUMNS threads, so that none idles and little is left to reduce.
fn emit(local: u32, row: u32, column: u32, residual: f32) {
  let own = local & (COLUMNS - 1u);
  let sum = {% for c in range(COLUMNS) %}{{ " + " if c > 0 }}shared_sums[own][(local & ~(COLUMNS - 1u)) + {{ c }}u]{% endfor %};
  let k_thread = (local & (u.k_threads - 1u)) / COLUMNS;
  let total = workgroup_reduce(sum, local, k_thread, u.k_threads / COLUMNS, COLUMNS);
  if (k_thread == 0u && row < u.m && column < u.n) {
    store_y(row * u.n + column, activate(product0(total, column)){{ " * product1(total, column)" if GATED }}{{ " + residual" if RESIDUAL }});
    {% if WEIGHTS == 2 and not GATED %}
    store_second(row * u.n + column, product1(total, column));
    {% endif %}
  }
}

{# Stream s is column s % COLUMNS of matrix s // COLUMNS. #}
{% set streams = range(WEIGHTS * COLUMNS) %}

{# Adds the products of the chunk at `at` to the sums. #}
{% macro multiply_chunk() %}
  let block = chunk >> u.chunks_in_block_log2;
  let first_scale = (at / {{ WORDS }}u) >> u.chunks_in_block_log2;
  {% for s in streams %}
  var words{{ s }}: vec4u;
  var scale_word{{ s }}: u32;
  {% endfor %}
  // K is never 0 here. Behind a branch these loads start at once, rather than each at its use.
  {% if LOADS_FIRST %}if (u.k > 0u) {% endif %}{
    {% for s in streams %}
    words{{ s }} = chunk_at{{ s // COLUMNS }}(at + {{ s % COLUMNS }}u * u.words_in_row);
    scale_word{{ s }} = word_scales{{ s // COLUMNS }}(first_scale + {{ s % COLUMNS }}u * u.blocks);
    {% endfor %}
  }
  {% for s in streams %}
  let scale{{ s }} = scale_from{{ s // COLUMNS }}(scale_word{{ s }}, first_scale + {{ s % COLUMNS }}u * u.blocks);
  let zero_point{{ s }} = zero_point_of{{ s // COLUMNS }}(column + {{ s % COLUMNS }}u, block);
  {% for r in range(ROWS) %}
  var part{{ r }}_{{ s }} = 0.0;
  {% endfor %}
  {% endfor %}
  {% for q in range(WORDS * VEC4S_IN_WORD) %}
  {
    let k = chunk * {{ WORDS * VEC4S_IN_WORD * 4 }}u + {{ q * 4 }}u;
    {% for r in range(ROWS) %}
    var a{{ r }} = within_k(load4_a((row + {{ r }}u) * u.k + k), k);
    {% if NORM %}
    squares{{ r }} = dot_onto(squares{{ r }}, a{{ r }}, a{{ r }});
    a{{ r }} *= within_k(load4_norm_scale(k), k);
    {% endif %}
    {% endfor %}
    {% for s in streams %}
    let w{{ s }} = unscaled_weights(words{{ s }}[{{ q // VEC4S_IN_WORD }}], {{ q % VEC4S_IN_WORD }}u, zero_point{{ s }});
    {% for r in range(ROWS) %}
    part{{ r }}_{{ s }} = dot_onto(part{{ r }}_{{ s }}, a{{ r }}, w{{ s }});
    {% endfor %}
    {% endfor %}
  }
  {% endfor %}
  {% for s in streams %}
  {% for r in range(ROWS) %}
  sum{{ r }}_{{ s }} = fma(part{{ r }}_{{ s }}, scale{{ s }}, sum{{ r }}_{{ s }});
  {% endfor %}
  {% endfor %}
{% endmacro %}

fn kernel(group: u32, local: u32) {
  let n_thread = (local / ADJACENT) & (u.n_threads - 1u);
  let k_thread = ((local / ADJACENT) >> u.n_threads_log2) * ADJACENT + (local & (ADJACENT - 1u));
  let across = group / u.row_tiles;
  let row = (group - across * u.row_tiles) * {{ ROWS }}u;
  let first_column = across * u.n_threads * COLUMNS;
  let column = first_column + n_thread * COLUMNS;
  let emitted_column = first_column + (local >> u.k_threads_log2) * COLUMNS + (local & (COLUMNS - 1u));

  {% for r in range(ROWS) %}
  {% for s in streams %}
  var sum{{ r }}_{{ s }} = 0.0;
  {% endfor %}
  {% if NORM %}
  var squares{{ r }} = 0.0;
  {% endif %}
  {# Loaded here, it arrives with the weights rather than after the sums. #}
  let residual{{ r }} = {% if RESIDUAL %}load_residual((row + {{ r }}u) * u.n + emitted_column){% else %}0.0{% endif %};
  {% endfor %}
  // The columns' addresses hang on this one. Given one each, they would fill the registers.
  var at = column * u.words_in_row + k_thread * {{ WORDS }}u;
  for (var chunk = k_thread; chunk < u.chunks; chunk += u.k_threads) {
    {{ multiply_chunk() }}
    at += u.k_threads * {{ WORDS }}u;
  }

  {% for r in range(ROWS) %}
  {{ "workgroupBarrier();" if r > 0 }}
  {% for c in range(COLUMNS) %}
  shared_sums[{{ c }}][n_thread * u.k_threads + k_thread] = Total({% for w in range(WEIGHTS) %}sum{{ r }}_{{ w * COLUMNS + c }}, {% endfor %}{{ "squares" ~ r if NORM }});
  {% endfor %}
  workgroupBarrier();
  emit(local, row + {{ r }}u, emitted_column, residual{{ r }});
  {% endfor %}
}
