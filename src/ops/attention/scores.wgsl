// Writes the scores, or their softmax, for a caller who asks to see them. A workgroup takes one
// query of one head, and a thread four keys at a time.
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce %}
{% include "attention/partial.wgsl" %}
{% include "attention/masks.wgsl" %}
{{ workgroup_reduce("Partial", "combine") }}
var<workgroup> row_softmax: Partial;

fn dots_of(batch: u32, row: Row, key: u32) -> vec4f {
  let q = u.q_offset + batch * u.q_batch + row.head * u.q_head + row.query * u.q_position;
  var k = vec4u(u.k_offset + row.head / u.group_size * u.k_head);
  {% for j in range(4) %}
  k[{{ j }}] += dot(key_place(sequence_of(batch), batch, key + {{ j }}u), vec2u(u.k_batch, u.k_position));
  {% endfor %}
  var dots = vec4f();
  for (var i = 0u; i < u.features; i++) {
    dots += load_q(q + i) * vec4f(load_k(k.x + i), load_k(k.y + i), load_k(k.z + i), load_k(k.w + i));
  }
  return dots;
}

fn kernel(group: u32, local: u32) {
  let matrix = group / u.queries;
  let batch = matrix / u.heads;
  let row = Row(matrix % u.heads, group % u.queries);
  let visible = visible_keys(sequence_of(batch), row.query);

  {% if SOFTMAX %}
  var keys = no_keys();
  for (var key = local * 4u; key < visible.end; key += THREADS * 4u) {
    let scores = hide_others(visible, key, scores_of(batch, row, key, dots_of(batch, row, key)));
    let largest = max(max4(scores), FLOOR);
    keys = combine(keys, Partial(vec4f(), largest, sum4(exp(scores - largest))));
  }
  keys = workgroup_reduce(keys, local, local, THREADS, 1u);
  if (local == 0u) { row_softmax = with_sink(keys, row.head); }
  workgroupBarrier();
  let whole = row_softmax;
  {% endif %}

  for (var key = local * 4u; key < u.columns; key += THREADS * 4u) {
    let scores = hide_others(visible, key, scores_of(batch, row, key, dots_of(batch, row, key)));
    {% if SOFTMAX %}
    let shown = normalized(Partial(exp(scores - whole.largest), whole.largest, whole.total));
    {% else %}
    let shown = select(scores, vec4f(bitcast<f32>(u.hidden)), bitcast<vec4u>(scores) == vec4u(bitcast<u32>(HIDDEN)));
    {% endif %}
    for (var i = 0u; i < min(4u, u.columns - key); i++) {
      store_scores(group * u.columns + key + i, shown[i]);
    }
  }
}
