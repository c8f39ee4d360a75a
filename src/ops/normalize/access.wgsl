// How a thread reaches its part of a line. A Place is four of the line's columns: neighbours where
// one load can take them, and otherwise a team apart, so that neighbouring threads read neighbours.
struct Place { line: u32, columns: vec4u, inside: vec4<bool> }

// `whole` promises that all four lie within the line.
fn place_of(line: u32, member: u32, quad: u32, whole: bool) -> Place {
  {% if ALIGNED %}
  let columns = (quad * u.members + member) * 4u + vec4u(0u, 1u, 2u, 3u);
  let inside = vec4<bool>(columns.x < u.size);
  {% else %}
  let columns = (quad * 4u + vec4u(0u, 1u, 2u, 3u)) * u.members + member;
  let inside = columns < vec4u(u.size);
  {% endif %}
  {% if STREAMS and not ALIGNED %}
  // A stream starts where the line first meets a cache line, and comes round to its start last.
  let lead = (0u - line * u.size) & u.lead_mask;
  if (whole) { return Place(line, columns + lead, vec4<bool>(true)); }
  let turned = min(columns, vec4u(u.size - 1u)) + lead;
  return Place(line, min(turned, turned - u.size), inside);
  {% else %}
  if (whole) { return Place(line, columns, vec4<bool>(true)); }
  // Columns past the end read the line's last ones again, rather than fetch another line.
  return Place(line, min(columns, u.size - {% if ALIGNED %}vec4u(4u, 3u, 2u, 1u){% else %}vec4u(1u){% endif %}), inside);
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

fn indices(line: u32, columns: vec4u) -> vec4u {
  {% if STRIDED %}
  return (line / u.inner * u.size + columns) * u.inner + line % u.inner;
  {% else %}
  return line * u.size + columns;
  {% endif %}
}

{% if BROADCASTS %}
alias Index = vec4u;
{% include "shader/lib/broadcast.wgsl" %}
{% endif %}

{% set bits = BROADCASTS %}
{% for x in range(INPUTS) %}
fn read_x{{ x }}(place: Place) -> vec4f {
  {% if bits % 2 %}
  let at = offsets_of(indices(place.line, place.columns))[{{ x }}];
  {% else %}
  {% if x == 0 %}
  let line = place.line;
  {% elif WRAPS %}
  let line = place.line % u.x{{ x }}_lines;
  {% else %}
  let line = min(place.line, u.x{{ x }}_lines - 1u);
  {% endif %}
  let at = indices(line, place.columns);
  {% endif %}
  {% if ALIGNED and not bits % 2 %}
  return load4_x{{ x }}(at.x);
  {% else %}
  return vec4f({% for j in range(4) %}element_x{{ x }}(at[{{ j }}]), {% endfor %});
  {% endif %}
}
{% set bits = bits // 2 %}
{% endfor %}

fn values_at(place: Place) -> vec4f {
  return read_x0(place){% for x in range(ADDENDS) %} + read_x{{ x + 1 }}(place){% endfor %};
}

{% for output in range(WRITES_y + WRITES_sum) %}
{% set Y = "y" %}
{% if output == 1 %}
{% set Y = "sum" %}
{% endif %}
fn write_{{ Y }}(place: Place, values: vec4f) {
  let at = indices(place.line, place.columns);
  {% if ALIGNED %}
  if (place.inside.x) { store4_{{ Y }}(at.x, values); }
  {% else %}
  if (place.inside.w) {
    {% for j in range(4) %}
    store_{{ Y }}(at[{{ j }}], values[{{ j }}]);
    {% endfor %}
    return;
  }
  {% for j in range(3) %}
  if (place.inside[{{ j }}]) { store_{{ Y }}(at[{{ j }}], values[{{ j }}]); }
  {% endfor %}
  {% endif %}
}
{% endfor %}
