// A softmax over some of a query's keys. With weights of exp(score - largest), `total` is their sum,
// and `sums` that of four features of the values, times the weights.
struct Partial { sums: vec4f, largest: f32, total: f32 }

// WGSL may assume that no value is infinite. So the lowest float is the score of a hidden key, and
// the one above it, FLOOR, is the lowest score of any other.
const HIDDEN = -0x1.fffffep+127f;
const FLOOR = -0x1.fffffcp+127f;

// Turns minus infinity into HIDDEN, and the lowest float into FLOOR.
fn as_scores(values: vec4f) -> vec4f {
  let bits = bitcast<vec4u>(values);
  return bitcast<vec4f>(bits - vec4u(bits - 0xff7fffffu < vec4u(2u)));
}

fn no_keys() -> Partial { return Partial(vec4f(), FLOOR, 0.0); }

fn combine(a: Partial, b: Partial) -> Partial {
  let largest = max(a.largest, b.largest);
  let shares = exp(vec2f(a.largest, b.largest) - largest);
  return Partial(a.sums * shares.x + b.sums * shares.y, largest, a.total * shares.x + b.total * shares.y);
}

fn max4(a: vec4f) -> f32 { return max(max(a.x, a.y), max(a.z, a.w)); }
fn sum4(a: vec4f) -> f32 { return (a.x + a.y) + (a.z + a.w); }

// A sink is one more key, whose value is zero.
fn with_sink(keys: Partial, head: u32) -> Partial {
  {% if SINK %}
  let score = {{ "0.0" if SINK == "zero" else "as_scores(vec4f(load_sink(head))).x" }};
  return combine(keys, Partial(vec4f(), score, 1.0));
  {% else %}
  return keys;
  {% endif %}
}

fn normalized(whole: Partial) -> vec4f {
  let bits = bitcast<u32>(whole.total);
  let empty = bits == 0u || (u.guarded != 0u && bits > 0x7f800000u);
  return select(whole.sums * (1.0 / whole.total), vec4f(bitcast<f32>(u.without_keys)), empty);
}
