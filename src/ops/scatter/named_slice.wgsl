// The slice of the data that one update goes to.
{% if ELEMENTS %}
{% include "gather/origin.wgsl" %}

fn named_slice(update: u32) -> u32 {
  let index = {% if not INT64 %}sign_extended{% endif %}(load_indices(update));
  return origin(update) + checked_index(index, u.axis_size) * u.axis_stride;
}
{% else %}
{% include "gather/named_slice.wgsl" %}
{% endif %}
