// LinearAttentionGate. A thread makes four elements of each output.
{% include "shader/lib/functions.wgsl" %}

fn kernel(group: u32, local: u32) {
  let first = (group * THREADS + local) * 4u;
  if (first > u.decay_last) { return; }
  let a = load4_a(first);
  let heads = (first + vec4u(0u, 1u, 2u, 3u)) % u.heads;
  var decay: vec4f;
  {% for j in range(4) %}
  decay[{{ j }}] = real_softplus(opaque(a[{{ j }}] + load_dt_bias(heads[{{ j }}]), u.zero)) * load_decay_scale(heads[{{ j }}]);
  {% endfor %}
  store4_decay(first, decay);
  {% if BETA %}
  let b = load4_b(first);
  store4_beta(first, vec4f({% for j in range(4) %}real_sigmoid(b[{{ j }}]), {% endfor %}));
  {% endif %}
}
