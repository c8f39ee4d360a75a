// A workgroup computes a TILE_M x TILE_N tile on tensor cores, and each subgroup keeps
// PART_M x PART_N of it as float32 matrices. The factors pass through workgroup memory as raw runs
// of eight halves, in the layout that they have in storage, while the next step is fetched.
// Results leave through workgroup memory too: a matrix store cannot stop at a ragged edge, add a
// bias or round to float16.
{% include "product/job.wgsl" %}
{% include "product/epilogue.wgsl" %}

{% set DOWN = PART_M // MATRIX_M %}
{% set ACROSS = PART_N // MATRIX_N %}
{% set RESULT_PITCH = TILE_N // 4 + 1 %}
alias Left = subgroup_matrix_left<f16, {{ MATRIX_K }}, {{ MATRIX_M }}>;
alias Right = subgroup_matrix_right<f16, {{ MATRIX_N }}, {{ MATRIX_K }}>;
alias Sums = subgroup_matrix_result<f32, {{ MATRIX_N }}, {{ MATRIX_M }}>;

// A's step, then B's from B_START; at the end, a strip of results.
var<workgroup> tile: array<vec4u, {{ TILE_RUNS }}>;

{% for factor in range(2) %}
{% include "product/factor.wgsl" %}
{% if (factor == 0 and A_ALIGNED) or (factor == 1 and B_ALIGNED) %}
fn fetch8_{{ X }}(i: u32) -> vec4u { return load4_{{ X }}(i / 2u); }
fn decode8_{{ X }}(fetched: vec4u, i: u32) -> vec4u { return fetched; }
{% else %}
struct Words_{{ X }} { first: vec4u, fifth: u32 }
fn fetch8_{{ X }}(i: u32) -> Words_{{ X }} { return Words_{{ X }}(load4_{{ X }}(i / 2u), load_{{ X }}(i / 2u + 4u)); }
fn decode8_{{ X }}(words: Words_{{ X }}, i: u32) -> vec4u {
  let shifted = (words.first >> vec4u(16u)) | (vec4u(words.first.yzw, words.fifth) << vec4u(16u));
  return select(words.first, shifted, i % 2u == 1u);
}
{% endif %}
{% endfor %}

// Zeroes the halves of a run that starts at `k` from `left` on.
fn masked(run: vec4u, k: u32, left: u32) -> vec4u {
  let even = k + vec4u(0u, 2u, 4u, 6u);
  return run & (select(vec4u(), vec4u(0xffffu), even < vec4u(left)) |
                select(vec4u(), vec4u(0xffff0000u), even + 1u < vec4u(left)));
}

fn kernel(group: u32, local: u32) {
  let job = job_of(group, {{ TILE_M }}u, {{ TILE_N }}u);
  let part_row = subgroup / {{ TILE_N // PART_N }}u % {{ TILE_M // PART_M }}u;
  let m = part_row * {{ PART_M }}u;
  let n = subgroup % {{ TILE_N // PART_N }}u * {{ PART_N }}u;

  {% for i in range(DOWN) %}
  {% for j in range(ACROSS) %}
  var sums{{ i }}_{{ j }} = Sums();
  {% endfor %}
  {% endfor %}

  {% for factor in range(2) %}
  {% include "product/factor.wgsl" %}
  {% include "product/cursor.wgsl" %}
  {% for l in range(LOADS) %}
  var next_{{ X }}{{ l }} = fetch8_{{ X }}(at_{{ X }} + {{ l * LINES_PER_LOAD }}u * u.{{ X }}_stride);
  {% endfor %}
  {% endfor %}

  for (var k = job.k_begin; k < job.k_end; k += {{ TILE_K }}u) {
    let left = job.k_end - k;
    {% for factor in range(2) %}
    {% include "product/factor.wgsl" %}
    {% for l in range(LOADS) %}
    var {{ X }}{{ l }} = decode8_{{ X }}(next_{{ X }}{{ l }}, at_{{ X }} + {{ l * LINES_PER_LOAD }}u * u.{{ X }}_stride);
    {% endfor %}
    if (left < {{ TILE_K }}u) {
      {% for l in range(LOADS) %}
      {% if ALONG_K %}
      {{ X }}{{ l }} = masked({{ X }}{{ l }}, run_{{ X }} * 8u, left);
      {% else %}
      {{ X }}{{ l }} = select(vec4u(), {{ X }}{{ l }}, line_{{ X }} + {{ l * LINES_PER_LOAD }}u < left);
      {% endif %}
      {% endfor %}
    }
    {% if LINES_PER_LOAD > LINES %}if (line_{{ X }} < {{ LINES }}u) {% endif %}{
      {% for l in range(LOADS) %}
      tile[line_{{ X }} * {{ PITCH }}u + run_{{ X }} + {{ factor * B_START + l * LINES_PER_LOAD * PITCH }}u] = {{ X }}{{ l }};
      {% endfor %}
    }
    {% endfor %}
    workgroupBarrier();

    if (left > {{ TILE_K }}u) {
      {% for factor in range(2) %}
      {% include "product/factor.wgsl" %}
      at_{{ X }} += {{ TILE_K }}u{% if not ALONG_K %} * u.{{ X }}_stride{% endif %};
      {% for l in range(LOADS) %}
      next_{{ X }}{{ l }} = fetch8_{{ X }}(at_{{ X }} + {{ l * LINES_PER_LOAD }}u * u.{{ X }}_stride);
      {% endfor %}
      {% endfor %}
    }

    {% for step in range(TILE_K // MATRIX_K) %}
    {% set K = step * MATRIX_K %}
    {
      {% for i in range(DOWN) %}
      {% if A_ALONG_K %}
      let x{{ i }} = subgroupMatrixLoad<Left, row_major>(&tile, m * {{ A_PITCH }}u + {{ i * MATRIX_M * A_PITCH + K // 8 }}u, {{ A_PITCH }}u);
      {% else %}
      let x{{ i }} = subgroupMatrixLoad<Left, col_major>(&tile, m / 8u + {{ K * A_PITCH + i * MATRIX_M // 8 }}u, {{ A_PITCH }}u);
      {% endif %}
      {% endfor %}
      {% for j in range(ACROSS) %}
      {% if B_ALONG_K %}
      let y{{ j }} = subgroupMatrixLoad<Right, col_major>(&tile, n * {{ B_PITCH }}u + {{ B_START + j * MATRIX_N * B_PITCH + K // 8 }}u, {{ B_PITCH }}u);
      {% else %}
      let y{{ j }} = subgroupMatrixLoad<Right, row_major>(&tile, n / 8u + {{ B_START + K * B_PITCH + j * MATRIX_N // 8 }}u, {{ B_PITCH }}u);
      {% endif %}
      {% endfor %}
      {% for i in range(DOWN) %}
      {% for j in range(ACROSS) %}
      sums{{ i }}_{{ j }} = subgroupMatrixMultiplyAccumulate(x{{ i }}, y{{ j }}, sums{{ i }}_{{ j }});
      {% endfor %}
      {% endfor %}
    }
    {% endfor %}
    workgroupBarrier();
  }

  // One row of matrices from every subgroup at a time.
  {% for i in range(DOWN) %}
  {% for j in range(ACROSS) %}
  subgroupMatrixStore<row_major>(&tile, part_row * {{ MATRIX_M * RESULT_PITCH }}u + n / 4u + {{ j * MATRIX_N // 4 }}u, sums{{ i }}_{{ j }}, {{ RESULT_PITCH }}u);
  {% endfor %}
  workgroupBarrier();
  emit_strip(job, local, {{ i * MATRIX_M }}u);
  {% if i + 1 < DOWN %}
  workgroupBarrier();
  {% endif %}
  {% endfor %}
}

fn emit_strip(job: Job, local: u32, first_row: u32) {
  {% set WIDTH = 1 + 3 * Y_QUADS %}
  {% set ITEMS = TILE_N // WIDTH %}
  for (var turn = 0u; turn < {{ TILE_M // PART_M * MATRIX_M * ITEMS // THREADS }}u; turn++) {
    let item = turn * THREADS + local;
    let line = item / {{ ITEMS }}u;
    let column = item % {{ ITEMS }}u * {{ WIDTH }}u;
    let row = job.row + line / {{ MATRIX_M }}u * {{ PART_M }}u + first_row + line % {{ MATRIX_M }}u;
    {% if Y_QUADS %}
    emit4(bitcast<vec4f>(tile[line * {{ RESULT_PITCH }}u + column / 4u]), job.matrix, row, job.column + column);
    {% else %}
    emit(bitcast<f32>(tile[line * {{ RESULT_PITCH }}u + column / 4u][column % 4u]), job.matrix, row, job.column + column);
    {% endif %}
  }
}
