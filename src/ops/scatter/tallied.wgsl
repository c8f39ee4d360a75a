// A thread joins one element of the data with the tally of its updates.
{% include "scatter/tally.wgsl" %}

fn kernel(group: u32, local: u32) {
  let at = group * THREADS + local;
  if (at > u.y_last) { return; }
  let data = load_data(at);
  {% if SUMS %}
  let tally = load4_tallies(at * WORDS);
  let usual = vec2u(load_tallies(usual_sum_of(at)), load_tallies(usual_sum_of(at) + 1u));
  let sum = data + (real_of(tally.yz, tally.x) + real_of(usual, usual_key()));
  let result = {{ "real_divide(sum, f32(tally.w + 1u))" if REDUCTION == "mean" else "sum" }};
  store_y(at, select(result, data, all(tally == vec4u()) && all(usual == vec2u())));
  {% else %}
  let key = load_tallies(at);
  store_y(at, select(real_{{ REDUCTION }}(data, update_of(key)), data, key == 0u));
  {% endif %}
}
