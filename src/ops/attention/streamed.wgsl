// Flash attention as two small matmuls in float32. For a tile of keys, a thread sums the scores of
// four keys for each of its rows, and then their weights times four features of each chunk of V.
// A chunk has as many features as a tile has keys. So two arrays serve both matmuls and heads of any
// size: one holds Q and then the weights, the other K and then V.
{% include "attention/job.wgsl" %}
{% set ACROSS = TILE_KEYS // 4 %}
{% set DOWN = THREADS // ACROSS %}
{% set OWN_ROWS = range(ROWS // DOWN) %}
{% set FOURS = range(ROWS // DOWN // 4) %}
{% set LOADS = range(TILE_KEYS // DOWN) %}

// Nested, because WebGPU clamps every index that is not a constant.
var<workgroup> left: array<array<array<vec4f, {{ ACROSS + 1 }}>, {{ DOWN }}>, {{ ROWS // DOWN }}>;
var<workgroup> right: array<array<array<vec4f, {{ ACROSS + 1 }}>, {{ ACROSS }}>, 4>;
// What the threads of a row tell each other, for four rows at a time.
var<workgroup> exchange: array<array<array<vec4f, {{ ACROSS + 1 }}>, {{ DOWN }}>, {{ ROWS // DOWN // 4 }}>;
var<workgroup> rows: array<array<Row, {{ DOWN }}>, {{ ROWS // DOWN }}>;

{% macro fetch(X, feature) %}
  {% for j in LOADS %}
  let {{ X }}{{ j }} = load4_{{ X }}({{ X }}_at(job, first + {{ j * DOWN }}u + ty) + {{ feature }});
  {% endfor %}
{% endmacro %}

{% macro slot_of_key(j) %}right[ty % 4u][{{ j * DOWN // 4 }}u + ty / 4u][tx]{% endmacro %}

fn kernel(group: u32, local: u32) {
  let job = job_of(group);
  // Threads in squares of four share their reads in pairs, which doubles the rate of wide reads.
  let tx = ((local / 4u * 2u) & {{ ACROSS - 1 }}u) + (local & 1u);
  let ty = ((local / {{ ACROSS * 2 }}u * 2u) & {{ DOWN - 1 }}u) + ((local / 2u) & 1u);
  if (local < ROWS) { rows[local / {{ DOWN }}u][local % {{ DOWN }}u] = row_of(job, local); }
  workgroupBarrier();

  {% for f in FOURS %}
  var largest{{ f }} = vec4f(FLOOR);
  var total{{ f }} = vec4f();
  {% endfor %}
  {% for i in OWN_ROWS %}
  {% for c in range(VALUE_CHUNKS) %}
  var sums{{ i }}_{{ c }} = vec4f();
  {% endfor %}
  {% endfor %}

  for (var first = job.keys.first; first < job.keys.end; first = next_tile(job, first)) {
    {% for i in OWN_ROWS %}
    var scores{{ i }} = vec4f();
    {% endfor %}
    for (var chunk = 0u; chunk < u.features; chunk += TILE_KEYS) {
      let feature = chunk + tx * 4u;
      {% for i in OWN_ROWS %}
      let q{{ i }} = load4_q(q_at(job, rows[{{ i }}][ty]) + feature);
      {% endfor %}
      {{ fetch("k", "feature") }}
      workgroupBarrier();
      {% for i in OWN_ROWS %}
      left[{{ i }}][ty][tx] = within_head(q{{ i }}, feature);
      {% endfor %}
      {% for j in LOADS %}
      {{ slot_of_key(j) }} = within_head(k{{ j }}, feature);
      {% endfor %}
      workgroupBarrier();
      let steps = min((u.features - chunk + {{ 4 * UNROLL - 1 }}u) / {{ 4 * UNROLL }}u, {{ ACROSS // UNROLL }}u);
      for (var step = 0u; step < steps; step++) {
        {% for s in range(UNROLL) %}
        let slot{{ s }} = step % {{ ACROSS // UNROLL }}u * {{ UNROLL }}u + {{ s }}u;
        let keys{{ s }} = transpose(mat4x4f({% for j in range(4) %}right[{{ j }}][tx][slot{{ s }}], {% endfor %}));
        {% for i in OWN_ROWS %}
        scores{{ i }} = add_product(scores{{ i }}, keys{{ s }}, left[{{ i }}][ty][slot{{ s }}]);
        {% endfor %}
        {% endfor %}
      }
    }

    let key = first + tx * 4u;
    {% for i in OWN_ROWS %}
    let row{{ i }} = rows[{{ i }}][ty];
    scores{{ i }} = hide_others(visible_keys(job.sequence, row{{ i }}.query), key, scores_of(job.batch, row{{ i }}, key, scores{{ i }}));
    {% endfor %}
    {% for f in FOURS %}
    exchange[{{ f }}][ty][tx] = vec4f({% for i in range(4) %}max4(scores{{ f * 4 + i }}), {% endfor %});
    {% endfor %}

    {% for c in range(VALUE_CHUNKS) %}
    {
      {{ fetch("v", c * TILE_KEYS ~ "u + tx * 4u") }}
      workgroupBarrier();
      {% if loop.first %}
      {% for f in FOURS %}
      let before{{ f }} = largest{{ f }};
      {% for t in range(ACROSS) %}
      largest{{ f }} = max(largest{{ f }}, exchange[{{ f }}][ty][{{ t }}]);
      {% endfor %}
      let shrink{{ f }} = exp(before{{ f }} - largest{{ f }});
      {% for i in range(f * 4, f * 4 + 4) %}
      scores{{ i }} = exp(scores{{ i }} - largest{{ f }}[{{ i % 4 }}]);
      left[{{ i }}][ty][tx] = scores{{ i }};
      {% for each in range(VALUE_CHUNKS) %}
      sums{{ i }}_{{ each }} *= shrink{{ f }}[{{ i % 4 }}];
      {% endfor %}
      {% endfor %}
      total{{ f }} = total{{ f }} * shrink{{ f }} + vec4f({% for i in range(4) %}sum4(scores{{ f * 4 + i }}), {% endfor %});
      {% endfor %}
      {% endif %}
      {% for j in LOADS %}
      {{ slot_of_key(j) }} = v{{ j }};
      {% endfor %}
      workgroupBarrier();
      let steps = min((job.keys.end - first + {{ 4 * UNROLL - 1 }}u) / {{ 4 * UNROLL }}u, {{ ACROSS // UNROLL }}u);
      for (var step = 0u; step < steps; step++) {
        {% for s in range(UNROLL) %}
        let slot{{ s }} = step % {{ ACROSS // UNROLL }}u * {{ UNROLL }}u + {{ s }}u;
        let values{{ s }} = mat4x4f({% for j in range(4) %}right[{{ j }}][slot{{ s }}][tx], {% endfor %});
        {% for i in OWN_ROWS %}
        sums{{ i }}_{{ c }} = add_product(sums{{ i }}_{{ c }}, values{{ s }}, left[{{ i }}][ty][slot{{ s }}]);
        {% endfor %}
        {% endfor %}
      }
    }
    {% endfor %}
  }

  {% for f in FOURS %}
  exchange[{{ f }}][ty][tx] = total{{ f }};
  {% endfor %}
  workgroupBarrier();
  {% for f in FOURS %}
  total{{ f }} = vec4f();
  for (var t = 0u; t < {{ ACROSS }}u; t++) { total{{ f }} += exchange[{{ f }}][ty][t]; }
  {% endfor %}
  {% for i in OWN_ROWS %}
  {% for c in range(VALUE_CHUNKS) %}
  emit(job, {{ i * DOWN }}u + ty, rows[{{ i }}][ty], {{ c * TILE_KEYS }}u + tx * 4u, Partial(sums{{ i }}_{{ c }}, largest{{ i // 4 }}[{{ i % 4 }}], total{{ i // 4 }}[{{ i % 4 }}]));
  {% endfor %}
  {% endfor %}
}
