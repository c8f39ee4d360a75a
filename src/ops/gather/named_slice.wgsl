// The number of the slice of the data that one tuple of indices names.
fn named_slice(tuple: u32) -> u32 {
  var slice = tuple / u.tuples_per_batch;
  {% for j in range(LENGTH) %}
  let index{{ j }} = load_indices(tuple * {{ LENGTH }}u + {{ j }}u);
  {% endfor %}
  {% for j in range(LENGTH) %}
  slice = slice * u.size{{ j }} + checked_index({% if not INT64 %}sign_extended{% endif %}(index{{ j }}), u.size{{ j }});
  {% endfor %}
  return slice;
}
