// All that a token's step needs and that does not depend on the state, so it runs for every token at
// once. For each head it gives four factors, which recurrence.wgsl describes, and then the decays.
{% include "shader/lib/real.wgsl" %}
{% include "shader/lib/exponential.wgsl" %}
{% include "stateful/heads.wgsl" %}
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce %}

const PER_HEAD = 32u;
fn added(a: vec4f, b: vec4f) -> vec4f { return a + b; }
{{ workgroup_reduce("vec4f", "added") }}

{% if DECAYS > 0 %}
fn decay_of(token: u32, state: u32, i: u32) -> f32 {
  var logarithm = load_decay((token * u.state_heads + state) * u.decays + i);
  {% if ACTIVATES %}
  let rate = real_exp(load_a_log(state));
  let biased = logarithm + load_dt_bias(state * u.biases + min(i, u.biases - 1u));
  logarithm = select(-rate * real_softplus(biased), u.lower_bound * real_sigmoid(rate * biased), u.sigmoid_gate == 1u);
  {% endif %}
  return real_exp(logarithm);
}
{% endif %}

fn kernel(group: u32, local: u32) {
  let row = group * (THREADS / PER_HEAD) + local / PER_HEAD;
  let token = row / u.heads;
  let head = row % u.heads;
  let state = head / u.per_state;
  var products = vec4f();
  for (var i = 4u * (local % PER_HEAD); i < u.key_width; i += 4u * PER_HEAD) {
    let query = within_head(load4_query(query_at(token, head) + i), i);
    let key = within_head(load4_key(key_at(token, head) + i), i);
    products += vec4f(dot(query, query), dot(key, key), dot(query, key), 0.0);
    {% if DECAYS > 0 %}
    if (i < u.decays && row < u.rows) {
      var decays = vec4f();
      for (var j = 0u; j < min(u.decays, 4u); j++) { decays[j] = decay_of(token, state, i + j); }
      store4_gates(row * u.gate_pitch + 4u + i, decays);
    }
    {% endif %}
  }
  products = workgroup_reduce(products, local, local % PER_HEAD, PER_HEAD, 1u);
  if (local % PER_HEAD > 0u || row >= u.rows) { return; }

  let norms = select(vec2f(1.0), inverseSqrt(products.xy + u.epsilon), u.normalizes == 1u);
  {% if DELTA %}
  let given = load_beta(token * u.betas + min(state, u.betas - 1u));
  let update = select(given, real_sigmoid(given), u.sigmoid_beta == 1u) * norms.y * vec2f(1.0, norms.y);
  {% else %}
  let update = vec2f(norms.y, 0.0);
  {% endif %}
  store4_gates(row * u.gate_pitch, vec4f(update, u.scale * norms.x * vec2f(1.0, products.z)));
}
