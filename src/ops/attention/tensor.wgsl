// Flash attention on tensor cores. Each subgroup keeps some rows of Q, and their sums, as matrices.
// A tile of K gives scores, which pass through workgroup memory to become weights, and those
// multiply the same tile of V. The next tile is on its way from storage meanwhile.
//
// A matrix cannot be scaled row by row, except through workgroup memory. So a row's weights are
// taken against a score that may lag behind its largest, and the sums are corrected only when a
// weight would no longer fit float16.
{% include "attention/job.wgsl" %}
{% import "attention/tensor_multiplier.wgsl" as multiplier %}
{% set LANES = THREADS // ROWS %}
{% set OWN = range(TILE_KEYS // LANES // 4) %}

// The largest weight starts out as e^4, which keeps small ones clear of float16's subnormals.
const HEADROOM = 4.0;
const MOST_LAG = 11.0;

// A tile of K or V, as vectors of eight halves.
var<workgroup> tile: array<vec4u, {{ TILE_KEYS * PITCH }}>;
// For each row, TILE_KEYS floats or twice as many halves: scores, weights, or a part of Q or the sums.
var<workgroup> strip: array<vec4u, {{ ROWS * STRIP_PITCH }}>;
var<workgroup> exchange: array<array<vec2f, ROWS>, {{ LANES }}>;
// One more than the first key of the latest tile in which some row lagged too far.
var<workgroup> lagging: atomic<u32>;

{{ multiplier.declare() }}

// Eight features from a tensor that is bound as words, or zeros past the head's end.
{% for X in ["q", "k", "v"] %}
fn vector_{{ X }}(at: u32, feature: u32) -> vec4u {
  let vector = load4_{{ X }}((at + feature) / 2u);
  return {{ "vector" if X == "v" else "select(vec4u(), vector, feature < u.features)" }};
}
{% endfor %}

{# Neighbouring threads take neighbouring items of `lines` lines. #}
{% macro each_item(lines, width) %}
  {% for i in range((lines * width + THREADS - 1) // THREADS) %}
  {{ "if (local < " ~ lines * width - i * THREADS ~ "u) " if (i + 1) * THREADS > lines * width }}{
    let line = (local + {{ i * THREADS }}u) / {{ width }}u;
    let slot = (local + {{ i * THREADS }}u) % {{ width }}u;
    {{ caller(i) }}
  }
  {% endfor %}
{% endmacro %}

{% macro fetch(X, first, features) %}
  {% call(i) each_item(TILE_KEYS, features // 8) %}
  fetched[{{ i }}] = vector_{{ X }}({{ X }}_at(job, {{ first }} + line), slot * 8u);
  {% endcall %}
{% endmacro %}

{% macro store_tile(features) %}
  {% call(i) each_item(TILE_KEYS, features // 8) %}
  tile[line * {{ PITCH }}u + slot] = fetched[{{ i }}];
  {% endcall %}
{% endmacro %}

{# A thread's weights overwrite the first half of its own scores. #}
{% macro store_weights() %}
  {% for j in range(len(OWN) // 2) %}
  {
    let early = exp(scores{{ 2 * j }} - largest);
    let late = exp(scores{{ 2 * j + 1 }} - largest);
    added += early + late;
    strip[own + {{ j }}u] = vec4u(pack2x16float(early.xy), pack2x16float(early.zw), pack2x16float(late.xy), pack2x16float(late.zw));
  }
  {% endfor %}
{% endmacro %}

fn kernel(group: u32, local: u32) {
  let job = job_of(group);
  let lane = local / ROWS % {{ LANES }}u;
  let own = local % ROWS * {{ STRIP_PITCH }}u + lane * {{ len(OWN) }}u;
  let row = row_of(job, local % ROWS);
  let visible = visible_keys(job.sequence, row.query);
  var largest = FLOOR;
  var total = 0.0;
  var fetched: array<vec4u, {{ (TILE_KEYS * (PITCH - 1) + THREADS - 1) // THREADS }}>;
  if (local == 0u) { atomicStore(&lagging, 0u); }

  {{ fetch("k", "job.keys.first", FEATURES) }}
  {{ multiplier.start() }}
  {% for chunk in range((FEATURES + 2 * TILE_KEYS - 1) // (2 * TILE_KEYS)) %}
  {% set FIRST = chunk * 2 * TILE_KEYS %}
  {% set COUNT = min(FEATURES - FIRST, 2 * TILE_KEYS) %}
  {% call(i) each_item(ROWS, COUNT // 8) %}
  strip[line * {{ STRIP_PITCH }}u + slot] = vector_q(q_at(job, row_of(job, line)), {{ FIRST }}u + slot * 8u);
  {% endcall %}
  workgroupBarrier();
  {{ multiplier.load_queries(FIRST, COUNT) }}
  workgroupBarrier();
  {% endfor %}

  var next = 0u;
  for (var first = job.keys.first; first < job.keys.end; first = next) {
    next = next_tile(job, first);
    {{ store_tile(FEATURES) }}
    {{ fetch("v", "first", VALUE_FEATURES) }}
    workgroupBarrier();
    {{ multiplier.store_scores() }}
    workgroupBarrier();
    {{ store_tile(VALUE_FEATURES) }}
    {{ fetch("k", "next", FEATURES) }}

    let key = first + lane * {{ 4 * len(OWN) }}u;
    {% for j in OWN %}
    var scores{{ j }} = scores_of(job.batch, row, key + {{ 4 * j }}u, bitcast<vec4f>(strip[own + {{ j }}u]));
    {% endfor %}
    if (key < visible.first || key + {{ 4 * len(OWN) }}u > visible.end) {
      {% for j in OWN %}
      scores{{ j }} = hide_others(visible, key + {{ 4 * j }}u, scores{{ j }});
      {% endfor %}
    }
    let top = max4({% for j in OWN %}{{ "max(" if not loop.last }}scores{{ j }}{{ ", " if not loop.last }}{% endfor %}{% for j in OWN %}){% endfor %};
    var added = vec4f();
    if (top > largest + MOST_LAG) {
      atomicStore(&lagging, first + 1u);
    } else {
      {{ store_weights() }}
    }
    exchange[lane][local % ROWS].x = top;

    if (workgroupUniformLoad(&lagging) == first + 1u) {
      let before = largest;
      {% for other in range(LANES) %}
      largest = max(largest, exchange[{{ other }}][local % ROWS].x - HEADROOM);
      {% endfor %}
      let shrink = exp(before - largest);
      total *= shrink;
      if (first != job.keys.first) {
        {% call(chunk) multiplier.through_strip(reload=true) %}
        {% for j in OWN %}
        strip[own + {{ j }}u] = bitcast<vec4u>(bitcast<vec4f>(strip[own + {{ j }}u]) * shrink);
        {% endfor %}
        {% endcall %}
      }
      added = vec4f();
      {{ store_weights() }}
      workgroupBarrier();
    }
    total += sum4(added);
    {{ multiplier.add_values(4 * len(OWN)) }}
    workgroupBarrier();
  }

  exchange[lane][local % ROWS] = vec2f(largest, total);
  {% call(chunk) multiplier.through_strip(reload=false) %}
  for (var item = local; item < ROWS * TILE_KEYS / 4u; item += THREADS) {
    let line = item / (TILE_KEYS / 4u);
    let slot = item % (TILE_KEYS / 4u);
    let sums = bitcast<vec4f>(strip[line * {{ STRIP_PITCH }}u + slot]);
    let whole = 0.0{% for other in range(LANES) %} + exchange[{{ other }}][line].y{% endfor %};
    emit(job, line, row_of(job, line), {{ chunk * TILE_KEYS }}u + slot * 4u, Partial(sums, exchange[0][line].x, whole));
  }
  {% endcall %}
}
