// The biases, the activation and the gate between an expert's two layers.
{% include "shader/lib/activation.wgsl" %}

fn kernel(group: u32, local: u32) {
  let index = group * THREADS + local;
  if (index > u.y_last) { return; }
  let row = index / u.width;
  let column = (index - row * u.width) * u.step;
  {% if BIAS1 or BIAS3 %}
  let bias = load_owners(row / u.chunk_rows) * u.columns + column;
  {% endif %}
  let at = row * u.columns + column;
  let x = load_fc1(at){{ " + load_bias1(bias)" if BIAS1 }};
  {% if GATE == "fc3" %}
  let linear = load_fc3(at){{ " + load_bias3(bias)" if BIAS3 }};
  {% elif GATE == "fc1" %}
  let linear = load_fc1(at + u.apart){{ " + load_bias1(bias + u.apart)" if BIAS1 }};
  {% endif %}

  {% if SWIGLU %}
  let gate = {{ "real_min(x, u.limit)" if LIMIT == "before" else "x" }};
  let swish = gate * activate(u.alpha * gate);
  let bounded = {{ "real_max(real_min(linear, u.limit), -u.limit)" if LIMIT else "linear" }};
  store_y(index, {{ "real_min(swish, u.limit)" if LIMIT == "after" else "swish" }} * (bounded + u.beta));
  {% else %}
  let y = activate(x);
  store_y(index, y{{ " * y" if SQUARES }}{{ " * linear" if GATE }});
  {% endif %}
}
