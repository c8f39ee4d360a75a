// Flash attention. A thread keeps one query and its weighted sum of values in registers. Keys and
// values pass through workgroup memory TILE at a time, where neighbouring threads all read the same
// one. The softmax is online: when a larger score turns up, the sums so far are scaled down.
// With few queries, each one's keys are split among SPLITS threads, which merge their sums at the end.
const ROWS = THREADS / {{ SPLITS }}u;
const VALUES = {{ TILE * VEC4S }}u;
const LOWEST = -0x1.fffffep+127f;
var<workgroup> tile: array<vec4f, {{ SLOTS }}>;

fn kernel(group: u32, local: u32) {
  let matrix = group / u.blocks;
  let batch = matrix / u.heads;
  let head = matrix - batch * u.heads;
  let row = local % ROWS;
  let split = local / ROWS;
  let query = (group - matrix * u.blocks) * ROWS + row;

  let q_at = batch * u.q0 + head * u.q1 + query * u.q2;
  {% for c in range(VEC4S) %}
  let q{{ c }} = load4_q(q_at + {{ c * 4 }}u);
  var sum{{ c }} = vec4f();
  {% endfor %}
  let k_at = batch * u.k0 + head * u.k1;
  let v_at = batch * u.v0 + head * u.v1;
  {% if MASK %}
  let mask_at = batch * u.mask0 + head * u.mask1 + query * u.mask2;
  {% endif %}
  var max_score = LOWEST;
  var total = 0.0f;

  for (var first = 0u; first < u.keys; first += {{ TILE }}u) {
    {% set LOADS = (TILE * VEC4S + THREADS - 1) // THREADS %}
    {% for l in range(LOADS) %}
    let slot{{ l }} = local + {{ l }}u * THREADS;
    // Past the end, the last key again: it gets no weight, but zero times a stray NaN is NaN.
    let key{{ l }} = min(first + slot{{ l }} / {{ VEC4S }}u, u.keys - 1u);
    let k{{ l }} = load4_k(k_at + key{{ l }} * u.k2 + slot{{ l }} % {{ VEC4S }}u * 4u);
    let v{{ l }} = load4_v(v_at + key{{ l }} * u.v2 + slot{{ l }} % {{ VEC4S }}u * 4u);
    {% endfor %}
    {% for l in range(LOADS) %}
    if (slot{{ l }} < VALUES) {
      tile[slot{{ l }}] = k{{ l }};
      tile[VALUES + slot{{ l }}] = v{{ l }};
    }
    {% endfor %}
    workgroupBarrier();

    let count = min({{ TILE }}u, u.keys - first);
    for (var key = split * {{ CHUNK }}u; key < count; key += {{ SPLITS * CHUNK }}u) {
      // The modulo changes nothing, but lets the compiler drop its bounds checks.
      let at = key / {{ CHUNK }}u % {{ TILE // CHUNK }}u * {{ CHUNK * VEC4S }}u;
      let old_max = max_score;
      {% for j in range(CHUNK) %}
      var score{{ j }} = 0.0f;
      {% for c in range(VEC4S) %}
      score{{ j }} = add_dot(score{{ j }}, q{{ c }}, tile[at + {{ j * VEC4S + c }}u]);
      {% endfor %}
      score{{ j }} *= u.scale;
      {% if MASK %}
      score{{ j }} += load_mask(mask_at + min(first + key + {{ j }}u, u.keys - 1u) * u.mask3);
      {% endif %}
      max_score = max(max_score, score{{ j }});
      {% endfor %}

      let rescale = exp(old_max - max_score);
      total *= rescale;
      {% for c in range(VEC4S) %}
      sum{{ c }} *= rescale;
      {% endfor %}
      {% for j in range(CHUNK) %}
      let weight{{ j }} = select(0.0f, exp(score{{ j }} - max_score), key + {{ j }}u < count);
      total += weight{{ j }};
      {% for c in range(VEC4S) %}
      sum{{ c }} = fma(vec4f(weight{{ j }}), tile[VALUES + at + {{ j * VEC4S + c }}u], sum{{ c }});
      {% endfor %}
      {% endfor %}
    }
    workgroupBarrier();
  }

  let y_at = batch * u.y0 + head * u.y1 + query * u.y2;
  {% if SPLITS == 1 %}
  if (query < u.queries) {
    let share = 1.0 / total;
    {% for c in range(VEC4S) %}
    store4_y(y_at + {{ c * 4 }}u, sum{{ c }} * share);
    {% endfor %}
  }
  {% else %}
  tile[local] = vec4f(max_score, total, 0.0, 0.0);
  workgroupBarrier();
  var merged_max = max_score;
  {% for l in range(SPLITS) %}
  let split{{ l }} = tile[row + {{ l }}u * ROWS];
  merged_max = max(merged_max, split{{ l }}.x);
  {% endfor %}
  let share = exp(max_score - merged_max) / (0.0f{% for l in range(SPLITS) %} + split{{ l }}.y * exp(split{{ l }}.x - merged_max){% endfor %});
  {% for c in range(VEC4S) %}
  workgroupBarrier();
  tile[local] = sum{{ c }} * share;
  workgroupBarrier();
  if (split == {{ c % SPLITS }}u && query < u.queries) {
    store4_y(y_at + {{ c * 4 }}u, tile[row]{% for l in range(1, SPLITS) %} + tile[row + {{ l }}u * ROWS]{% endfor %});
  }
  {% endfor %}
  {% endif %}
}

fn add_dot(sum: f32, a: vec4f, b: vec4f) -> f32 {
  return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, sum))));
}
