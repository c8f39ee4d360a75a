{# The matrices of tensor.wgsl. A subgroup owns PART rows of the workgroup's, and of `strip`. #}
{% set DOWN = range(PART // MATRIX_M) %}

{% macro declare() %}
alias Left = subgroup_matrix_left<f16, {{ MATRIX_K }}, {{ MATRIX_M }}>;
alias Right = subgroup_matrix_right<f16, {{ MATRIX_N }}, {{ MATRIX_K }}>;
alias Sums = subgroup_matrix_result<f32, {{ MATRIX_N }}, {{ MATRIX_M }}>;
{% endmacro %}

{% macro in_strip(i, slot) %}&strip, part + {{ i * MATRIX_M * STRIP_PITCH + slot }}u{% endmacro %}

{% macro start() %}
  // Under `min`, so that the compiler can prove every matrix to be in bounds.
  let part = min(subgroup, {{ ROWS // PART - 1 }}u) * {{ PART * STRIP_PITCH }}u;
  {% for i in DOWN %}
  {% for j in range(VALUE_FEATURES // MATRIX_N) %}
  var sums{{ i }}_{{ j }} = Sums();
  {% endfor %}
  {% endfor %}
{% endmacro %}

{# The strip holds `count` features of Q, from `first` on. #}
{% macro load_queries(first, count) %}
  {% for i in DOWN %}
  {% for s in range(count // MATRIX_K) %}
  let q{{ i }}_{{ first // MATRIX_K + s }} = subgroupMatrixLoad<Left, row_major>({{ in_strip(i, s * MATRIX_K // 8) }}, {{ STRIP_PITCH }}u);
  {% endfor %}
  {% endfor %}
{% endmacro %}

{% macro store_scores() %}
  {% set ACROSS = range(TILE_KEYS // MATRIX_N) %}
  {% for i in DOWN %}
  {% for j in ACROSS %}
  var dots{{ i }}_{{ j }} = Sums();
  {% endfor %}
  {% endfor %}
  {% for s in range(FEATURES // MATRIX_K) %}
  {% for j in ACROSS %}
  let k{{ j }}_{{ s }} = subgroupMatrixLoad<Right, col_major>(&tile, {{ j * MATRIX_N * PITCH + s * MATRIX_K // 8 }}u, {{ PITCH }}u);
  {% for i in DOWN %}
  dots{{ i }}_{{ j }} = subgroupMatrixMultiplyAccumulate(q{{ i }}_{{ s }}, k{{ j }}_{{ s }}, dots{{ i }}_{{ j }});
  {% endfor %}
  {% endfor %}
  {% endfor %}
  {% for i in DOWN %}
  {% for j in ACROSS %}
  subgroupMatrixStore<row_major>({{ in_strip(i, j * MATRIX_N // 4) }}, dots{{ i }}_{{ j }}, {{ STRIP_PITCH }}u);
  {% endfor %}
  {% endfor %}
{% endmacro %}

{# The weights lie in runs of `run` keys, each where the scores of those keys began. #}
{% macro add_values(run) %}
  {% for s in range(TILE_KEYS // MATRIX_K) %}
  {% set KEY = s * MATRIX_K %}
  {% for i in DOWN %}
  let weights{{ i }}_{{ s }} = subgroupMatrixLoad<Left, row_major>({{ in_strip(i, KEY // run * run // 4 + KEY % run // 8) }}, {{ STRIP_PITCH }}u);
  {% endfor %}
  {% for j in range(VALUE_FEATURES // MATRIX_N) %}
  let v{{ j }}_{{ s }} = subgroupMatrixLoad<Right, row_major>(&tile, {{ KEY * PITCH + j * MATRIX_N // 8 }}u, {{ PITCH }}u);
  {% for i in DOWN %}
  sums{{ i }}_{{ j }} = subgroupMatrixMultiplyAccumulate(weights{{ i }}_{{ s }}, v{{ j }}_{{ s }}, sums{{ i }}_{{ j }});
  {% endfor %}
  {% endfor %}
  {% endfor %}
{% endmacro %}

{# Shows the sums to the caller in the strip, TILE_KEYS features at a time. #}
{% macro through_strip(reload) %}
  {% for chunk in range((VALUE_FEATURES + TILE_KEYS - 1) // TILE_KEYS) %}
  {% set FIRST = chunk * TILE_KEYS // MATRIX_N %}
  {% set ACROSS = range(min(TILE_KEYS, VALUE_FEATURES - chunk * TILE_KEYS) // MATRIX_N) %}
  {% for i in DOWN %}
  {% for j in ACROSS %}
  subgroupMatrixStore<row_major>({{ in_strip(i, j * MATRIX_N // 4) }}, sums{{ i }}_{{ FIRST + j }}, {{ STRIP_PITCH }}u);
  {% endfor %}
  {% endfor %}
  workgroupBarrier();
  {{ caller(chunk) }}
  workgroupBarrier();
  {% if reload %}
  {% for i in DOWN %}
  {% for j in ACROSS %}
  sums{{ i }}_{{ FIRST + j }} = subgroupMatrixLoad<Sums, row_major>({{ in_strip(i, j * MATRIX_N // 4) }}, {{ STRIP_PITCH }}u);
  {% endfor %}
  {% endfor %}
  workgroupBarrier();
  {% endif %}
  {% endfor %}
{% endmacro %}
