// Multiplies and adds in registers. With many chains it reaches the arithmetic peak; with one, it
// keeps the clock up and draws little power.
fn kernel(group: u32, local: u32) {
  {% for i in range(CHAINS) %}
  var value{{ i }} = f32(local + {{ i }}u);
  {% endfor %}
  let factor = load_x(0u);
  let term = f32(local);
  for (var iteration = 0u; iteration < u.iterations; iteration++) {
    {% for step in range(STEPS) %}
    {% for i in range(CHAINS) %}
    value{{ i }} = fma(value{{ i }}, factor, term);
    {% endfor %}
    {% endfor %}
  }
  store_y(group * THREADS + local, 0.0{% for i in range(CHAINS) %} + value{{ i }}{% endfor %});
}
