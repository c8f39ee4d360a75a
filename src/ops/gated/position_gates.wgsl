// LANES threads find the gate of one head of one query. Each half of the weights' columns is summed
// into one logit.
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce %}
{% include "shader/lib/activation.wgsl" %}
fn plus(a: vec2f, b: vec2f) -> vec2f { return a + b; }
{{ workgroup_reduce("vec2f", "plus") }}
const LANES = {{ LANES }}u;

fn kernel(group: u32, local: u32) {
  let lane = local % LANES;
  let line = (group * THREADS + local) / LANES;
  let head = line % u.heads;
  var logits = vec2f();
  for (var i = lane; i < u.half; i += LANES) { logits += vec2f(load_bias(i), load_bias(u.half + i)); }
  for (var feature = lane; feature < u.features; feature += LANES) {
    let query = load_query(line * u.features + feature) + load_query_bias(head * u.features + feature);
    let row = feature * 2u * u.half;
    var weights = vec2f();
    for (var i = row; i < row + u.half; i++) { weights += vec2f(load_weight(i), load_weight(u.half + i)); }
    logits += query * weights;
  }
  logits = workgroup_reduce(logits, local, lane, LANES, 1u);
  if (lane != 0u || line > u.gates_last) { return; }
  let gates = activate4(logits.xyxy);
  let token = line / u.heads;
  let at = (token / u.positions * u.heads + head) * u.positions + token % u.positions;
  store_gates(at, gates.x * (gates.y * load_eco_a(head) - 1.0) + 2.0);
}
