// Sums a token's results by their weights, in the order of its slots.
{% include "shader/lib/real.wgsl" %}

fn kernel(group: u32, local: u32) {
  let index = group * THREADS + local;
  if (index > u.y_last) { return; }
  let token = index / u.width;
  let column = index - token * u.width;
  var sum = 0.0;
  var total = 0.0;
  for (var slot = token * u.chosen; slot < (token + 1u) * u.chosen; slot++) {
    var value = {{ "load_bias(load_choices(slot) * u.width + column)" if BIAS else "0.0" }};
    {% if RESULTS %}
    value += load_results({{ "load_rows(slot)" if GROUPED else "slot" }} * u.width + column);
    {% endif %}
    sum += load_weights(slot) * value;
    total += load_weights(slot);
  }
  store_y(index, {{ "select(real_divide(sum, total), 0.0, is_tiny(total))" if NORMALIZES else "sum" }});
}
