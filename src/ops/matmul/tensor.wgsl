// A workgroup computes a TILE_M x TILE_N tile on tensor cores, and each subgroup keeps
// PART_M x PART_N of it as float32 matrices. The factors pass through workgroup memory as raw runs
// of eight halves, in the layout that they have in storage.
// Results leave through workgroup memory too: a matrix store cannot stop at a ragged edge, add a
// bias or round to float16.
{% include "matmul/job.wgsl" %}
{% include "matmul/epilogue.wgsl" %}

{% set DOWN = PART_M // MATRIX_M %}
{% set ACROSS = PART_N // MATRIX_N %}
{% set RESULT_PITCH = TILE_N // 4 + 1 %}
alias Left = subgroup_matrix_left<f16, {{ MATRIX_K }}, {{ MATRIX_M }}>;
alias Right = subgroup_matrix_right<f16, {{ MATRIX_N }}, {{ MATRIX_K }}>;
alias Sums = subgroup_matrix_result<f32, {{ MATRIX_N }}, {{ MATRIX_M }}>;

{% set SPREAD = 0 %}
// Aligned fetches count in runs, which shortens the work between two barriers.
{% set COUNTS_RUNS = 1 %}
{% set DIRECTION = "-" %}
// Rows of the waiting slice that are multiplied while a step is staged. Large parts gain from one.
{% set EARLY_ROWS = DOWN * ACROSS >= 16 %}

// Eight halves. At the end, the same memory holds a strip of results.
alias Run = vec4u;
var<workgroup> tile: array<Run, {{ TILE_RUNS }}>;

{% for factor in range(2) %}
{% include "matmul/factor.wgsl" %}
{% if ALIGNED %}
alias Raw_{{ X }} = Run;
fn fetch_{{ X }}(i: u32) -> Raw_{{ X }} { return storage_{{ X }}(min(i, u.{{ X }}_last / 4u)); }
fn decode_{{ X }}(raw: Raw_{{ X }}, i: u32) -> Run { return raw; }
{% else %}
// A ragged run lies in two cells, until `shifted_run` moves it into the first.
struct Raw_{{ X }} { low: vec4u, high: vec4u }
fn fetch_{{ X }}(i: u32) -> Raw_{{ X }} {
  let cells = min(i / 8u + vec2u(0u, 1u), vec2u(u.{{ X }}_runs_last / 4u));
  return Raw_{{ X }}(storage_{{ X }}_runs(cells.x), storage_{{ X }}_runs(cells.y));
}
fn decode_{{ X }}(raw: Raw_{{ X }}, i: u32) -> Run { return raw.low; }

// From five words: slower, but it reaches past the tensor's last whole cell.
fn any_run_{{ X }}(i: u32) -> Run {
  let first = load4_{{ X }}(i / 2u);
  return select(first, shifted_words(first, load_{{ X }}(i / 2u + 4u), 16u), (i & 1u) == 1u);
}
{% endif %}
fn stage_{{ X }}(page: u32, line: u32, run: u32, value: Run) {
  tile[page * {{ PAGE_RUNS }}u + {{ factor * B_START }}u + line * {{ PITCH }}u + run] = value;
}

fn half_{{ X }}(i: u32) -> f32 { return unpack2x16float(load_{{ X }}(i / 2u) >> ((i & 1u) * 16u)).x; }
fn half4_{{ X }}(i: u32) -> vec4f {
  {% if ALIGNED %}
  let run = fetch_{{ X }}(i / 8u);
  let words = select(run.xy, run.zw, (i & 4u) != 0u);
  {% else %}
  let words = any_run_{{ X }}(i).xy;
  {% endif %}
  return vec4f(unpack2x16float(words.x), unpack2x16float(words.y));
}
{% endfor %}

// The run that starts at element i, from the cell that holds i and the next.
fn shifted_run(low: vec4u, high: vec4u, i: u32) -> Run {
  let four = select(low, vec4u(low.zw, high.xy), (i & 4u) != 0u);
  let two = select(high.xy, high.zw, (i & 4u) != 0u);
  let first = select(four, vec4u(four.yzw, two.x), (i & 2u) != 0u);
  let fifth = select(two.x, two.y, (i & 2u) != 0u);
  return select(first, shifted_words(first, fifth, 16u), (i & 1u) == 1u);
}

// Zeroes the halves of a run that starts at `k` from `left` on.
fn masked(run: vec4u, k: u32, left: u32) -> vec4u {
  let even = k + vec4u(0u, 2u, 4u, 6u);
  return run & (select(vec4u(), vec4u(0xffffu), even < vec4u(left)) |
                select(vec4u(), vec4u(0xffff0000u), even + 1u < vec4u(left)));
}

{% if EDGES %}
fn put_total(i: u32, total: Total) { tile[i] = bitcast<Run>(total); }
fn get_total(i: u32) -> Total { return bitcast<Total>(tile[i]); }
{% set LOAD = "half" %}
{% set SUMS = TILE_M * TILE_N // THREADS %}
{% include "matmul/edges.wgsl" %}
{% endif %}

{% include "matmul/tile_or_edge.wgsl" %}

fn whole_tile(group: u32, local: u32) {
  let job = job_of(group, {{ TILE_M }}u, {{ TILE_N }}u);
  // These stay inline and under `min`, so that the compiler can prove every matrix load to be in
  // bounds. One that it must check gets no constant stride, and is several times slower.
  let part_row = min(subgroup / {{ TILE_N // PART_N }}u, {{ TILE_M // PART_M - 1 }}u);
  let part_column = min(subgroup & {{ TILE_N // PART_N - 1 }}u, {{ TILE_N // PART_N - 1 }}u);
  let a_part = part_row * {% if A_ALONG_K %}{{ PART_M * A_PITCH }}{% else %}{{ PART_M // 8 }}{% endif %}u;
  let b_part = {{ B_START }}u + part_column * {% if B_ALONG_K %}{{ PART_N * B_PITCH }}{% else %}{{ PART_N // 8 }}{% endif %}u;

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

  // Tensor cores idle between the two barriers. So the steps go backwards, and the only ragged one
  // is staged before the loop.
  let left = ((job.k_end - job.k_begin - 1u) & {{ TILE_K - 1 }}u) + 1u;
  var k = job.k_end - left;
  var page = 0u;
  {% include "matmul/copies.wgsl" %}
  {% for factor in range(2) %}
  {% include "matmul/factor.wgsl" %}
  {% for l in range(LOADS) %}
  next_{{ X }}{{ l }}{% if ALIGNED %} = fetch{% else %}.low = any_run{% endif %}_{{ X }}(at_{{ X }} + offset_{{ X }}{{ l }});
  {% endfor %}
  at_{{ X }} -= {{ TILE_K // UNIT }}u{% if not ALONG_K %} * u.{{ X }}_stride{% endif %};
  {% endfor %}
  {% set RAGGED = 1 %}
  {% include "matmul/stage.wgsl" %}
  loop {
    let more = k > job.k_begin;
    {% set FROM = 0 %}
    {% set TO = EARLY_ROWS %}
    {% include "matmul/tensor_multiply.wgsl" %}
    if (more) {
      {% include "matmul/fetch.wgsl" %}
    }
    workgroupBarrier();
    {% include "matmul/tensor_step.wgsl" %}
    k -= {{ TILE_K }}u;
    {% if BUFFERS == 1 %}
    workgroupBarrier();
    {% else %}
    page ^= 1u;
    {% endif %}
    {% include "matmul/tensor_stage.wgsl" %}
    // Not before the staging, which would then no longer overlap the multiplies.
    if (!more) { break; }
  }
  {% set FROM = 0 %}
  {% set TO = DOWN %}
  {% include "matmul/tensor_multiply.wgsl" %}
  workgroupBarrier();

  // One row of matrices from every subgroup at a time.
  {% for i in range(DOWN) %}
  {% for j in range(ACROSS) %}
  subgroupMatrixStore<row_major>(&tile, part_row * {{ MATRIX_M * RESULT_PITCH }}u + part_column * {{ PART_N // 4 }}u + {{ j * MATRIX_N // 4 }}u, sums{{ i }}_{{ j }}, {{ RESULT_PITCH }}u);
  {% endfor %}
  workgroupBarrier();
  emit_strip(job, local, {{ i }}u);
  {% if i + 1 < DOWN %}
  workgroupBarrier();
  {% endif %}
  {% endfor %}
}

// Neighbouring threads store neighbouring elements, however the rows are aligned.
fn emit_strip(job: Job, local: u32, strip: u32) {
  {% set QUADS = TILE_N // 4 %}
  for (var turn = 0u; turn < {{ TILE_M // PART_M * MATRIX_M * QUADS // THREADS }}u; turn++) {
    let item = turn * THREADS + local;
    let line = item / {{ QUADS }}u;
    let quad = item & {{ QUADS - 1 }}u;
    let row = job.row + line / {{ MATRIX_M }}u * {{ PART_M }}u + strip * {{ MATRIX_M }}u + (line & {{ MATRIX_M - 1 }}u);
    {% if Y_QUADS %}
    emit4(bitcast<vec4f>(tile[line * {{ RESULT_PITCH }}u + quad]), job.matrix, row, job.column + quad * 4u);
    {% else %}
    let at = line * {{ RESULT_PITCH }}u + quad / 4u;
    let sums = vec4u({% for j in range(4) %}tile[at + {{ j * QUADS // 4 }}u][quad & 3u], {% endfor %});
    emit_apart(bitcast<vec4f>(sums), job.matrix, row, job.column + quad, {{ QUADS }}u);
    {% endif %}
  }
}
