{# Multiplies the tiles of tiles.wgsl as subgroup matrices. A subgroup keeps PART_M x PART_N. #}

{# A matrix starts at an element of the array, so 8 bytes along K need smaller elements. #}
{% macro words() %}{{ 2 if MATRIX_K == 8 else 4 }}{% endmacro %}
{% macro elements(bytes) %}{{ bytes // (8 if MATRIX_K == 8 else 16) }}u{% endmacro %}

{% macro declare() %}
alias Left = subgroup_matrix_left<i8, {{ MATRIX_K }}, {{ MATRIX_M }}>;
alias Right = subgroup_matrix_right<i8, {{ MATRIX_N }}, {{ MATRIX_K }}>;
alias Sums = subgroup_matrix_result<i32, {{ MATRIX_N }}, {{ MATRIX_M }}>;

var<workgroup> tile: array<vec{{ words() }}u, {{ elements(16 * TILE_VECTORS) }}>;
fn put_vector(i: u32, vector: vec4u) {
  {{ "tile[2u * i] = vector.xy; tile[2u * i + 1u] = vector.zw;" if MATRIX_K == 8 else "tile[i] = vector;" }}
}
fn word_at(i: u32) -> u32 { return tile[i / {{ words() }}u][i % {{ words() }}u]; }

// A strip is one row of matrices from every subgroup.
fn emit_strip(job: Job, local: u32, strip: u32, columns: Columns) {
  for (var line = local / QUARTER; line < {{ TILE // PART_M * MATRIX_M }}u; line += THREADS / QUARTER) {
    let at = line * (TILE + 4u) + local % QUARTER;
    let products = vec4u({% for j in range(4) %}word_at(at + {{ j }}u * QUARTER), {% endfor %});
    emit4(vec4i(products), job, line / {{ MATRIX_M }}u * {{ PART_M }}u + strip * {{ MATRIX_M }}u + line % {{ MATRIX_M }}u, columns);
  }
}
{% endmacro %}

{% macro start() %}
  // These stay inline and under `min`, so that the compiler can prove every matrix load in bounds.
  let part_row = min(subgroup / {{ TILE // PART_N }}u, {{ TILE // PART_M - 1 }}u);
  let part_column = min(subgroup & {{ TILE // PART_N - 1 }}u, {{ TILE // PART_N - 1 }}u);
  {% for i in range(PART_M // MATRIX_M) %}
  {% for j in range(PART_N // MATRIX_N) %}
  var sums{{ i }}_{{ j }} = Sums();
  {% endfor %}
  {% endfor %}
{% endmacro %}

{% macro multiply_slice(at) %}
  {% set LINE = 16 * (SLOTS + 1) %}
  {% for j in range(PART_N // MATRIX_N) %}
  let y{{ j }} = subgroupMatrixLoad<Right, col_major>(&tile, part_column * {{ elements(PART_N * LINE) }} + {{ elements((TILE + j * MATRIX_N) * LINE) }} + {{ at }}, {{ elements(LINE) }});
  {% endfor %}
  {% for i in range(PART_M // MATRIX_M) %}
  let x{{ i }} = subgroupMatrixLoad<Left, row_major>(&tile, part_row * {{ elements(PART_M * LINE) }} + {{ elements(i * MATRIX_M * LINE) }} + {{ at }}, {{ elements(LINE) }});
  {% for j in range(PART_N // MATRIX_N) %}
  sums{{ i }}_{{ j }} = subgroupMatrixMultiplyAccumulate(x{{ i }}, y{{ j }}, sums{{ i }}_{{ j }});
  {% endfor %}
  {% endfor %}
{% endmacro %}

{# Short slices are too many to unroll. #}
{% macro multiply() %}
  {% if MATRIX_K == 8 %}
  for (var slice = 0u; slice < 2u * SLOTS; slice++) {
    {{ multiply_slice("slice") }}
  }
  {% else %}
  {% for slice in range(16 * SLOTS // MATRIX_K) %}
  {
    {{ multiply_slice(elements(slice * MATRIX_K)) }}
  }
  {% endfor %}
  {% endif %}
{% endmacro %}

{# Results leave through workgroup memory, since a matrix store cannot apply the epilogue. #}
{% macro emit() %}
  {% set LINE = 4 * (TILE + 4) %}
  {% for i in range(PART_M // MATRIX_M) %}
  {% for j in range(PART_N // MATRIX_N) %}
  subgroupMatrixStore<row_major>(&tile, part_row * {{ elements(MATRIX_M * LINE) }} + part_column * {{ elements(4 * PART_N) }} + {{ elements(4 * j * MATRIX_N) }}, sums{{ i }}_{{ j }}, {{ elements(LINE) }});
  {% endfor %}
  workgroupBarrier();
  emit_strip(job, local, {{ i }}u, columns);
  {{ "workgroupBarrier();" if not loop.last }}
  {% endfor %}
{% endmacro %}
