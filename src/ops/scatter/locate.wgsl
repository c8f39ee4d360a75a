// A thread finds the slice of the data that one update goes to.
{% if ELEMENTS %}
{% include "gather/origin.wgsl" %}

fn named_slice(update: u32) -> u32 {
  let index = {% if not INT64 %}sign_extended{% endif %}(load_indices(update));
  return origin(update) + checked_index(index, u.axis_size) * u.axis_stride;
}
{% else %}
{% include "gather/named_slice.wgsl" %}
{% endif %}

fn kernel(group: u32, local: u32) {
  let update = group * THREADS + local;
  if (update >= u.updates) { return; }
  {% if CLAIMS %}
  // A claim of 0 is none.
  atomic_max_claims(named_slice(update), update + 1u);
  {% else %}
  store_targets(update, named_slice(update));
  {% endif %}
}
