// Joins the splits of the keys. u.lanes threads share four features of one query.
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce %}
{% include "attention/partial.wgsl" %}
{% include "attention/result.wgsl" %}
{{ workgroup_reduce("Partial", "combine") }}

fn partial_of(line: u32, split: u32, feature: u32) -> Partial {
  let at = (line * u.splits + min(split, u.splits - 1u)) * u.partial_size;
  let state = load4_partials(at);
  return Partial(load4_partials(at + 4u + feature), select(HIDDEN, state.x, split < u.splits), state.y);
}

fn kernel(group: u32, local: u32) {
  let across = THREADS / u.lanes;
  let lane = local / across;
  let item = group * across + local - lane * across;
  let line = item / u.vec4s;
  let feature = (item - line * u.vec4s) * 4u;

  var keys = no_keys();
  for (var split = lane; split < u.splits; split += 4u * u.lanes) {
    {% for i in range(4) %}
    let part{{ i }} = partial_of(line, split + {{ i }}u * u.lanes, feature);
    {% endfor %}
    keys = combine(combine(combine(combine(keys, part0), part1), part2), part3);
  }
  keys = workgroup_reduce(keys, local, lane, u.lanes, across);

  if (lane == 0u && line < u.lines) {
    let matrix = line / u.queries;
    store_result(matrix / u.heads, matrix % u.heads, line - matrix * u.queries, feature, keys);
  }
}
