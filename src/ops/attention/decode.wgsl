// Flash decoding, for few rows. LANES threads make a key group, which takes four keys of a tile
// straight from storage into registers, each thread a few features of them, and uses them for all
// rows. Every key group runs a softmax of its own, so they meet only at the end.
// With APPEND, the workgroup also prepares the one new query, key and value, and writes the cache.
{% include "attention/job.wgsl" %}
{% set KEY_GROUPS = THREADS // LANES %}
{% set OWN = range(VEC4S) %}
{% if APPEND %}
{% import "rotary/prepare.wgsl" as prepare %}
{{ prepare.declare(q.rotated) }}
{{ prepare.prepared(q) }}
{{ prepare.prepared(new_k) }}
{{ prepare.prepared(new_v) }}

// As the cache will hold it.
fn as_stored(values: vec4f) -> vec4f {
  return {{ "decode4_k(pack_four_halves(values))" if HALVES else "values" }};
}
{% endif %}

// Each thread's share of four dot products, and at the end its sums.
var<workgroup> shares: array<array<vec4f, {{ THREADS * VEC4S + 1 }}>, ROWS>;
var<workgroup> weights: array<array<vec4f, {{ KEY_GROUPS + 1 }}>, ROWS>;
// By how much the sums so far shrink, and at the end the largest score and the total.
var<workgroup> states: array<array<vec2f, {{ KEY_GROUPS + 1 }}>, ROWS>;

fn kernel(group: u32, local: u32) {
  let job = job_of(group);
  let lane = local % {{ LANES }}u;
  let key_group = local / {{ LANES }}u;
  {% if APPEND %}
  let newest = job.sequence.length - 1u;
  {% endif %}
  {% for c in OWN %}
  let feature{{ c }} = (lane + {{ c * LANES }}u) * 4u;
  {% for r in range(ROWS) %}
  {% if APPEND %}
  let q{{ r }}_{{ c }} = within_head(prepared_q(job.batch, row_of(job, {{ r }}u).head, 0u, feature{{ c }}, newest), feature{{ c }});
  {% else %}
  let q{{ r }}_{{ c }} = within_head(load4_q(q_at(job, row_of(job, {{ r }}u)) + feature{{ c }}), feature{{ c }});
  {% endif %}
  var sums{{ r }}_{{ c }} = vec4f();
  {% endfor %}
  {% if APPEND %}
  let new_k{{ c }} = as_stored(prepared_new_k(job.batch, job.kv_head, 0u, feature{{ c }}, newest));
  let new_v{{ c }} = prepared_new_v(job.batch, job.kv_head, 0u, feature{{ c }}, newest);
  {% endif %}
  {% endfor %}

  // The first ROWS threads of a key group each keep the softmax of a row.
  let row = row_of(job, lane);
  let visible = visible_keys(job.sequence, row.query);
  var largest = FLOOR;
  var total = 0.0;

  for (var first = job.keys.first; first < job.keys.end; first = next_tile(job, first)) {
    let key = first + key_group * 4u;
    {% for X in ["k", "v"] %}
    {% for j in range(4) %}
    {% for c in OWN %}
    {% if APPEND %}
    // The newest row of the cache is being written, so an older one is read in its stead.
    let {{ X }}{{ j }}_{{ c }} = select(load4_{{ X }}({{ X }}_at(job, min(key + {{ j }}u, newest - 1u)) + feature{{ c }}), new_{{ X }}{{ c }}, key + {{ j }}u >= newest);
    {% else %}
    let {{ X }}{{ j }}_{{ c }} = load4_{{ X }}({{ X }}_at(job, key + {{ j }}u) + feature{{ c }});
    {% endif %}
    {% endfor %}
    {% endfor %}
    {% endfor %}
    {% for c in OWN %}
    let keys{{ c }} = transpose(mat4x4f({% for j in range(4) %}within_head(k{{ j }}_{{ c }}, feature{{ c }}), {% endfor %}));
    let values{{ c }} = mat4x4f({% for j in range(4) %}v{{ j }}_{{ c }}, {% endfor %});
    {% endfor %}
    {% for r in range(ROWS) %}
    var dots{{ r }} = vec4f();
    {% for c in OWN %}
    dots{{ r }} = add_product(dots{{ r }}, keys{{ c }}, q{{ r }}_{{ c }});
    {% endfor %}
    shares[{{ r }}][local] = dots{{ r }};
    {% endfor %}
    workgroupBarrier();

    if (lane < ROWS) {
      var dots = vec4f();
      {% for i in range(LANES) %}
      dots += shares[lane][key_group * {{ LANES }}u + {{ i }}u];
      {% endfor %}
      let scores = hide_others(visible, key, scores_of(job.batch, row, key, dots));
      let before = largest;
      largest = max(largest, max4(scores));
      let shrink = exp(before - largest);
      let four = exp(scores - largest);
      total = total * shrink + sum4(four);
      weights[lane][key_group] = four;
      states[lane][key_group] = vec2f(shrink);
    }
    workgroupBarrier();

    {% for r in range(ROWS) %}
    {% for c in OWN %}
    sums{{ r }}_{{ c }} = add_product(sums{{ r }}_{{ c }} * states[{{ r }}][key_group].x, values{{ c }}, weights[{{ r }}][key_group]);
    {% endfor %}
    {% endfor %}
  }

  {% for r in range(ROWS) %}
  {% for c in OWN %}
  shares[{{ r }}][key_group * {{ LANES * VEC4S }}u + {{ c * LANES }}u + lane] = sums{{ r }}_{{ c }};
  {% endfor %}
  {% endfor %}
  workgroupBarrier();
  if (lane < ROWS) { states[lane][key_group] = vec2f(largest, total); }
  workgroupBarrier();

  for (var item = local; item < {{ ROWS * LANES * VEC4S }}u; item += THREADS) {
    let r = item / {{ LANES * VEC4S }}u;
    let column = item % {{ LANES * VEC4S }}u;
    var keys = no_keys();
    for (var t = 0u; t < {{ KEY_GROUPS }}u; t++) { keys.largest = max(keys.largest, states[r][t].x); }
    for (var t = 0u; t < {{ KEY_GROUPS }}u; t++) {
      let share = exp(states[r][t].x - keys.largest);
      keys.sums += shares[r][t * {{ LANES * VEC4S }}u + column] * share;
      keys.total += states[r][t].y * share;
    }
    emit(job, r, row_of(job, r), column * 4u, keys);
  }
  {% if APPEND %}

  if (key_group == 0u && job.first_row == 0u && job.split == 0u) {
    {% for c in OWN %}
    if (feature{{ c }} < u.features) {
      store4_k(k_at(job, newest) + feature{{ c }}, new_k{{ c }});
      store4_v(v_at(job, newest) + feature{{ c }}, new_v{{ c }});
    }
    {% endfor %}
  }
  {% endif %}
}
