{# The tile multiplier of tensor.wgsl. The operands lie in workgroup memory as raw vectors of eight
   halves, in the layout that they have in storage.

   Each slice of K is loaded into registers once the one before is multiplied. So a step's last slice
   waits for the next step, and gives the tensor cores work while that one's first is read. #}
{% set DOWN = PART_M // MATRIX_M %}
{% set ACROSS = PART_N // MATRIX_N %}
{% set RESULT_SLOTS = TILE_N // 4 %}
{% set RESULT_PITCH = RESULT_SLOTS + 1 %}
{# The vec4s of a strip that a thread stores, and how many an operator's own epilogue gets at once. #}
{% set STRIP_ITEMS = TILE_M // PART_M * MATRIX_M * RESULT_SLOTS // THREADS %}
{% set EMITS = min(STRIP_ITEMS, 4 if Y_VEC4 else 2) %}
{% set STAGE_SIZE = a.size + b.size %}
{# Rows of the waiting slice that are multiplied while a step is stored. Large parts gain from one. #}
{% set EARLY_ROWS = 1 if DOWN * ACROSS >= 16 else 0 %}

{% macro declare() %}
alias Left = subgroup_matrix_left<f16, {{ MATRIX_K }}, {{ MATRIX_M }}>;
alias Right = subgroup_matrix_right<f16, {{ MATRIX_N }}, {{ MATRIX_K }}>;
alias Sums = subgroup_matrix_result<f32, {{ MATRIX_N }}, {{ MATRIX_M }}>;

// Eight halves. At the end, the same memory holds a strip of results.
alias Vector = vec4u;
var<workgroup> tile: array<Vector, {{ TILE_VECTORS }}>;

fn write_tile_a(stage: u32, line: u32, slot: u32, value: Vector) {
  tile[stage * {{ STAGE_SIZE }}u + 0u + line * {{ a.pitch }}u + slot] = value;
}
fn write_tile_b(stage: u32, line: u32, slot: u32, value: Vector) {
  tile[stage * {{ STAGE_SIZE }}u + {{ a.size }}u + line * {{ b.pitch }}u + slot] = value;
}

// Zeroes the halves of a vector that starts at `k` from `left` on.
fn masked(vector: vec4u, k: u32, left: u32) -> vec4u {
  let even = k + vec4u(0u, 2u, 4u, 6u);
  return vector & (select(vec4u(), vec4u(0xffffu), even < vec4u(left)) |
                   select(vec4u(), vec4u(0xffff0000u), even + 1u < vec4u(left)));
}
{% if EDGES %}

fn put_total(i: u32, total: Total) { tile[i] = bitcast<Vector>(total); }
fn get_total(i: u32) -> Total { return bitcast<Total>(tile[i]); }
{% endif %}

// Neighbouring threads store neighbouring elements, however the rows are aligned.
struct Item { sums: vec4f, start: vec2u }
fn item_of(job: Job, item: u32, strip: u32) -> Item {
  let line = item / {{ RESULT_SLOTS }}u;
  let slot = item & {{ RESULT_SLOTS - 1 }}u;
  let row = job.row + line / {{ MATRIX_M }}u * {{ PART_M }}u + strip * {{ MATRIX_M }}u + (line & {{ MATRIX_M - 1 }}u);
  {% if Y_VEC4 %}
  return Item(bitcast<vec4f>(tile[line * {{ RESULT_PITCH }}u + slot]), vec2u(row, job.column + slot * 4u));
  {% else %}
  let at = line * {{ RESULT_PITCH }}u + slot / 4u;
  let sums = vec4u({% for j in range(4) %}tile[at + {{ j * RESULT_SLOTS // 4 }}u][slot & 3u], {% endfor %});
  return Item(bitcast<vec4f>(sums), vec2u(row, job.column + slot));
  {% endif %}
}

fn emit_strip(job: Job, local: u32, strip: u32) {
  {% if EPILOGUE %}
  for (var i = 0u; i < {{ STRIP_ITEMS }}u; i += {{ EMITS }}u) {
    {% for n in range(EMITS) %}
    let item{{ n }} = item_of(job, (i + {{ n }}u) * THREADS + local, strip);
    {% endfor %}
    emit_all(array({% for n in range(EMITS) %}item{{ n }}.sums, {% endfor %}), job.matrix,
             array({% for n in range(EMITS) %}item{{ n }}.start, {% endfor %}), {{ RESULT_SLOTS }}u);
  }
  {% else %}
  for (var i = 0u; i < {{ STRIP_ITEMS }}u; i++) {
    let item = item_of(job, i * THREADS + local, strip);
    {% if Y_VEC4 %}
    emit4(item.sums, job.matrix, item.start.x, item.start.y);
    {% else %}
    emit_apart(item.sums, job.matrix, item.start.x, item.start.y, {{ RESULT_SLOTS }}u);
    {% endif %}
  }
  {% endif %}
}
{% endmacro %}

{# In vectors, from the start of a stage of `x`. #}
{% macro offset(x, side, k=0) %}{{ side * x.pitch + k // 8 if x.along_k else k * x.pitch + side // 8 }}u{% endmacro %}

{% macro start() %}
  // These stay inline and under `min`, so that the compiler can prove every matrix load to be in
  // bounds. One that it must check gets no constant stride, and is several times slower.
  let part_row = min(subgroup / {{ TILE_N // PART_N }}u, {{ TILE_M // PART_M - 1 }}u);
  let part_column = min(subgroup & {{ TILE_N // PART_N - 1 }}u, {{ TILE_N // PART_N - 1 }}u);
  let a_part = part_row * {{ offset(a, PART_M) }};
  let b_part = {{ a.size }}u + part_column * {{ offset(b, PART_N) }};
  {% for i in range(DOWN) %}
  {% for j in range(ACROSS) %}
  var sums{{ i }}_{{ j }} = Sums();
  {% endfor %}
  {% endfor %}
  {% for i in range(DOWN) %}
  var x{{ i }} = Left();
  {% endfor %}
  {% for j in range(ACROSS) %}
  var y{{ j }} = Right();
  {% endfor %}
{% endmacro %}

{% macro multiply_rows(rows) %}
  {% for i in rows %}
  {% for j in range(ACROSS) %}
  sums{{ i }}_{{ j }} = subgroupMatrixMultiplyAccumulate(x{{ i }}, y{{ j }}, sums{{ i }}_{{ j }});
  {% endfor %}
  {% endfor %}
{% endmacro %}

{% macro load_slice(k) %}
  {% for i in range(DOWN) %}
  x{{ i }} = subgroupMatrixLoad<Left, {{ "row_major" if a.along_k else "col_major" }}>(&tile, a_at + {{ offset(a, i * MATRIX_M, k) }}, {{ a.pitch }}u);
  {% endfor %}
  {% for j in range(ACROSS) %}
  y{{ j }} = subgroupMatrixLoad<Right, {{ "col_major" if b.along_k else "row_major" }}>(&tile, b_at + {{ offset(b, j * MATRIX_N, k) }}, {{ b.pitch }}u);
  {% endfor %}
{% endmacro %}

{% macro multiply_early() %}{{ multiply_rows(range(EARLY_ROWS)) }}{% endmacro %}

{% macro multiply() %}
  let a_at = min(stage, {{ BUFFERS - 1 }}u) * {{ STAGE_SIZE }}u + a_part;
  let b_at = min(stage, {{ BUFFERS - 1 }}u) * {{ STAGE_SIZE }}u + b_part;
  {% for slice in range(TILE_K // MATRIX_K) %}
  {{ multiply_rows(range(EARLY_ROWS if loop.first else 0, DOWN)) }}
  {{ load_slice(slice * MATRIX_K) }}
  {% endfor %}
{% endmacro %}

{% macro multiply_last() %}{{ multiply_rows(range(DOWN)) }}{% endmacro %}

{# Results leave through workgroup memory, one row of matrices from every subgroup at a time: a
   matrix store cannot stop at the end of Y, add a bias or round to float16. #}
{% macro emit() %}
  {% for i in range(DOWN) %}
  {% for j in range(ACROSS) %}
  subgroupMatrixStore<row_major>(&tile, part_row * {{ MATRIX_M * RESULT_PITCH }}u + part_column * {{ PART_N // 4 }}u + {{ j * MATRIX_N // 4 }}u, sums{{ i }}_{{ j }}, {{ RESULT_PITCH }}u);
  {% endfor %}
  workgroupBarrier();
  emit_strip(job, local, {{ i }}u);
  {{ "workgroupBarrier();" if not loop.last }}
  {% endfor %}
{% endmacro %}
