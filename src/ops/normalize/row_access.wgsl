// How a thread reaches its part of a row. A Place is four of the row's columns: neighbours where one
// load can take them, and otherwise spaced so that neighbouring threads read neighbours.
{% from "shader/lib/broadcast.wgsl" import broadcast_offsets %}
struct Place { row: u32, columns: vec4u, inside: vec4<bool> }

// The thread's `nth` Place. `whole` promises that all four columns lie within the row.
fn place_of(row: u32, thread: u32, nth: u32, whole: bool) -> Place {
  {% if ALIGNED %}
  let columns = (nth * u.threads_per_row + thread) * 4u + vec4u(0u, 1u, 2u, 3u);
  let inside = vec4<bool>(columns.x < u.size);
  {% else %}
  let columns = (nth * 4u + vec4u(0u, 1u, 2u, 3u)) * u.threads_per_row + thread;
  let inside = columns < vec4u(u.size);
  {% endif %}
  {% if STREAMS and not ALIGNED %}
  // A stream starts where the row first meets a cache line, and comes round to its start last.
  let lead = (0u - row * u.size) & u.lead_mask;
  if (whole) { return Place(row, columns + lead, vec4<bool>(true)); }
  let rotated = min(columns, vec4u(u.size - 1u)) + lead;
  return Place(row, min(rotated, rotated - u.size), inside);
  {% else %}
  if (whole) { return Place(row, columns, vec4<bool>(true)); }
  // Columns past the end read the row's last ones again, rather than fetch another row.
  return Place(row, min(columns, u.size - {{ "vec4u(4u, 3u, 2u, 1u)" if ALIGNED else "vec4u(1u)" }}), inside);
  {% endif %}
}

fn sum_inside(values: vec4f, place: Place) -> f32 {
  {% if ALIGNED %}
  return select(0.0, (values.x + values.y) + (values.z + values.w), place.inside.x);
  {% else %}
  let terms = select(vec4f(), values, place.inside);
  return (terms.x + terms.y) + (terms.z + terms.w);
  {% endif %}
}

fn indices(row: u32, columns: vec4u) -> vec4u {
  {% if STRIDED %}
  return (row / u.inner * u.size + columns) * u.inner + row % u.inner;
  {% else %}
  return row * u.size + columns;
  {% endif %}
}

{% if BROADCASTS %}
{{ broadcast_offsets("vec4u") }}
{% endif %}

{% for x in range(INPUTS) %}
fn read_x{{ x }}(place: Place) -> vec4f {
  {% if x in BROADCASTS %}
  let at = offsets_of(indices(place.row, place.columns))[{{ x }}];
  {% else %}
  {% if x == 0 %}
  let row = place.row;
  {% elif REPEATS %}
  let row = place.row / u.repeats;
  {% elif WRAPS %}
  let row = place.row % u.x{{ x }}_rows;
  {% else %}
  let row = min(place.row, u.x{{ x }}_rows - 1u);
  {% endif %}
  let at = indices(row, place.columns);
  {% endif %}
  {% if ALIGNED and not x in BROADCASTS %}
  return load4_x{{ x }}(at.x);
  {% else %}
  return vec4f({% for j in range(4) %}element_x{{ x }}(at[{{ j }}]), {% endfor %});
  {% endif %}
}
{% endfor %}

fn values_at(place: Place) -> vec4f {
  return read_x0(place){% for x in range(1, ADDENDS + 1) %} + read_x{{ x }}(place){% endfor %};
}

{% macro writer(y) %}
fn write_{{ y }}(place: Place, values: vec4f) {
  let at = indices(place.row, place.columns);
  {% if ALIGNED %}
  if (place.inside.x) { store4_{{ y }}(at.x, values); }
  {% else %}
  if (place.inside.w) {
    {% for j in range(4) %}
    store_{{ y }}(at[{{ j }}], values[{{ j }}]);
    {% endfor %}
    return;
  }
  {% for j in range(3) %}
  if (place.inside[{{ j }}]) { store_{{ y }}(at[{{ j }}], values[{{ j }}]); }
  {% endfor %}
  {% endif %}
}
{% endmacro %}
{{ writer("y") if WRITES.y else "" }}
{{ writer("sum") if WRITES.sum else "" }}
