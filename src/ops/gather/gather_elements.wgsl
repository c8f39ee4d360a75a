// Each thread gathers four elements. It reads all four indices, then all four values, so that it
// waits for memory twice rather than eight times.
{% include "gather/origin.wgsl" %}

fn kernel(group: u32, local: u32) {
  {% if STRIP_VEC4S %}
  // Bands of rows follow each other down a strip, and all read the same strip of the data.
  let strip = group / u.bands;
  let outer = strip / u.strips;
  let row = (group - strip * u.bands) * {{ THREADS // STRIP_VEC4S }}u + local / {{ STRIP_VEC4S }}u;
  let column = ((strip - outer * u.strips) * {{ STRIP_VEC4S }}u + local % {{ STRIP_VEC4S }}u) * 4u;
  // A vec4 goes with the row that it starts in.
  let start = (outer * u.rows + row) * u.inner;
  let first = ((start + 3u) & ~3u) + column;
  if (row >= u.rows || first >= start + u.inner) { return; }
  {% elif COALESCED %}
  let first = group * THREADS * 4u + local;
  {% else %}
  let first = (group * THREADS + local) * 4u;
  {% endif %}
  if (first > u.y_last) { return; }

  // Past the end, the last element is gathered again: its index is checked either way.
  let i = min(first + vec4u(0u, 1u, 2u, 3u){% if COALESCED %} * THREADS{% endif %}, vec4u(u.y_last));
  {% if COALESCED or INT64 %}
  let indices = Vec4_indices(load_indices(i.x), load_indices(i.y), load_indices(i.z), load_indices(i.w));
  {% else %}
  let indices = load4_indices(first);
  {% endif %}
  var at = vec4u(origin(i.x), origin(i.y), origin(i.z), origin(i.w));
  {% for j in range(4) %}
  at[{{ j }}] += checked_index({% if not INT64 %}sign_extended{% endif %}(indices[{{ j }}]), u.axis_size) * u.axis_stride;
  {% endfor %}
  let values = Vec4_y(load_data(at.x), load_data(at.y), load_data(at.z), load_data(at.w));

  {% if COALESCED %}
  {% for j in range(4) %}
  if (first + {{ j }}u * THREADS <= u.y_last) { store_y(i[{{ j }}], values[{{ j }}]); }
  {% endfor %}
  {% else %}
  store4_y(first, values);
  {% endif %}
}
