// A workgroup computes a TILE_M x TILE_N tile, and each thread keeps THREAD_M x THREAD_N of it in
// registers, so a value read from workgroup memory feeds many multiplies. A factor is staged in
// the layout that it has in storage, or turned so that its runs lie across K.
//
// Workgroup memory is nested arrays, because WebGPU clamps every index that is not a constant:
// this way a few clamps serve all reads, where a flat array would spend an eighth of the loop on them.
{% include "matmul/job.wgsl" %}
{% include "matmul/epilogue.wgsl" %}

{% set ACROSS = TILE_N // THREAD_N %}
{% set DOWN = TILE_M // THREAD_M %}
{% set A_ROWS = A_ALONG_K and not A_TURNED %}
{% set B_ROWS = B_ALONG_K and not B_TURNED %}
{% set COUNTS_RUNS = 0 %}
{% set DIRECTION = "+" %}

alias Run = vec4f;

{% for factor in range(2) %}
{% include "matmul/factor.wgsl" %}
{% if ALONG_K and not TURNED %}
{% set OWNERS = (1 - factor) * DOWN + factor * ACROSS %}
// By page, then which of a thread's lines, which thread, and which run.
var<workgroup> tile_{{ X }}: array<array<array<array<Run, {{ PITCH }}>, {{ OWNERS }}>, {{ SIDE // OWNERS }}>, {{ BUFFERS }}>;
fn stage_{{ X }}(page: u32, line: u32, run: u32, value: Run) {
  {% if factor == 1 and not SPREAD %}
  tile_b[page][line / {{ OWNERS * 4 }}u * 4u + (line & 3u)][(line / 4u) & {{ OWNERS - 1 }}u][run] = value;
  {% else %}
  tile_{{ X }}[page][line / {{ OWNERS }}u][line & {{ OWNERS - 1 }}u][run] = value;
  {% endif %}
}
{% else %}
var<workgroup> tile_{{ X }}: array<array<array<Run, {{ PITCH }}>, {{ TILE_K }}>, {{ BUFFERS }}>;
fn stage_{{ X }}(page: u32, line: u32, run: u32, value: Run) { tile_{{ X }}[page][line][run] = value; }
{% endif %}

{% if SINGLY %}
alias Raw_{{ X }} = u32;
fn fetch_{{ X }}(i: u32) -> Raw_{{ X }} { return word_{{ X }}(i); }
fn decode_{{ X }}(raw: Raw_{{ X }}, i: u32) -> f32 { return from_word_{{ X }}(raw, i); }
{% elif RUN_STEP == 1 %}
// Words that hold four elements a quarter of the tile apart.
alias Raw_{{ X }} = vec4u;
fn fetch_{{ X }}(i: u32) -> Raw_{{ X }} {
  return Raw_{{ X }}({% for c in range(4) %}word_{{ X }}(i + {{ c * RUNS }}u), {% endfor %});
}
fn decode_{{ X }}(raw: Raw_{{ X }}, i: u32) -> Run { return Run({% for c in range(4) %}from_word_{{ X }}(raw[{{ c }}], i), {% endfor %}); }
{% else %}
alias Raw_{{ X }} = Fetched_{{ X }};
fn fetch_{{ X }}(i: u32) -> Raw_{{ X }} { return fetch4_{{ X }}(i); }
fn decode_{{ X }}(raw: Raw_{{ X }}, i: u32) -> Run { return decode4_{{ X }}(raw); }
{% endif %}
{% endfor %}

// Zeroes the values of a run that starts at `k` from `left` on.
fn masked(run: Run, k: u32, left: u32) -> Run {
  return select(Run(), run, k + vec4u(0u, 1u, 2u, 3u) < vec4u(left));
}

{% if EDGES %}
{% set ROW = B_ROWS * TILE_K // 4 + (1 - B_ROWS) * TILE_N // 4 %}
{% for get in range(2) %}
fn {% if get %}get_total(i: u32) -> Total{% else %}put_total(i: u32, total: Total){% endif %} {
  let line = i / {{ ROW }}u;
  let place = &tile_b[0]{% if B_ROWS %}[line / {{ ACROSS }}u][line & {{ ACROSS - 1 }}u]{% else %}[line]{% endif %}[i & {{ ROW - 1 }}u];
  {% if get %}return *place{% else %}*place = total{% endif %};
}
{% endfor %}
{% set LOAD = "load" %}
{% set SUMS = THREAD_M * THREAD_N %}
{% include "matmul/edges.wgsl" %}
{% endif %}

{% include "matmul/tile_or_edge.wgsl" %}

fn whole_tile(group: u32, local: u32) {
  let job = job_of(group, {{ TILE_M }}u, {{ TILE_N }}u);
  // Threads in squares of four share their reads in pairs, which doubles the rate of wide reads.
  let tx = ((local / 4u * 2u) & {{ ACROSS - 1 }}u) + (local & 1u);
  let ty = ((local / {{ ACROSS * 2 }}u * 2u) & {{ DOWN - 1 }}u) + ((local / 2u) & 1u);

  {% for i in range(THREAD_M) %}
  {% for j in range(THREAD_N // 4) %}
  var sum{{ i }}_{{ j }} = vec4f();
  {% endfor %}
  {% endfor %}

  var k = job.k_begin;
  {% include "matmul/copies.wgsl" %}
  {% include "matmul/fetch.wgsl" %}
  for (; k < job.k_end; k += {{ TILE_K }}u) {
    let left = job.k_end - k;
    let page = {% if BUFFERS == 2 %}min((k / {{ TILE_K }}u) & 1u, 1u){% else %}0u{% endif %};
    {% set RAGGED = 0 %}
    {% include "matmul/stage.wgsl" %}
    // Staging a ragged step twice spares every other step a copy of its registers.
    if (left < {{ TILE_K }}u) {
      {% set RAGGED = 1 %}
      {% include "matmul/stage.wgsl" %}
    }
    workgroupBarrier();
    if (left > {{ TILE_K }}u) {
      {% include "matmul/fetch.wgsl" %}
    }
    {% include "matmul/tiled_step.wgsl" %}
    {% if BUFFERS == 1 %}
    workgroupBarrier();
    {% endif %}
  }

  // Where Y takes single stores, neighbouring threads own neighbouring columns, to merge them.
  {% for i in range(THREAD_M) %}
  {% if A_ROWS %}
  let row{{ i }} = job.row + ty + {{ i * DOWN }}u;
  {% else %}
  let row{{ i }} = job.row + (ty + {{ i // 4 * DOWN }}u) * 4u + {{ i % 4 }}u;
  {% endif %}
  {% for j in range(THREAD_N // 4) %}
  {% if SPREAD %}
  {% set APART = B_ROWS * ACROSS + (1 - B_ROWS) * TILE_N // 4 %}
  emit_apart(sum{{ i }}_{{ j }}, job.matrix, row{{ i }}, job.column + tx + {{ j * ACROSS * (1 + 3 * B_ROWS) }}u, {{ APART }}u);
  {% else %}
  emit4(sum{{ i }}_{{ j }}, job.matrix, row{{ i }}, job.column + (tx + {{ j * ACROSS }}u) * 4u);
  {% endif %}
  {% endfor %}
  {% endfor %}
}
