// A thread owns one element of the output, and goes through all the updates of its line, in order.
{% if REDUCTION != "none" %}
{% include "scatter/reductions.wgsl" %}
{% endif %}

fn kernel(group: u32, local: u32) {
  let at = group * THREADS + local;
  if (at >= u.elements) { return; }
  let row = at / u.inner;
  let outer = row / u.axis_size;
  let position = row - outer * u.axis_size;
  var update = outer * u.size * u.inner + (at - row * u.inner);
  var result = load_data(at);
  {% if REDUCTION != "none" %}
  var total = prepare(result);
  var count = 1u;
  {% endif %}
  for (var i = 0u; i < u.size; i++) {
    let index = {% if not INT64 %}sign_extended{% endif %}(load_indices(update));
    if (checked_index(index, u.axis_size) == position) {
      {% if REDUCTION == "none" %}
      result = load_updates(update);
      {% else %}
      total = merge(total, prepare(load_updates(update)));
      count++;
      {% endif %}
    }
    update += u.inner;
  }
  {% if REDUCTION != "none" %}
  if (count > 1u) { result = finish(total, count); }
  {% endif %}
  store_y(at, result);
}
