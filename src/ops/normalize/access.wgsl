// How a thread reaches its part of a line. A Place is four of the line's columns: neighbours where
// one load can take them, and otherwise a team apart, so that neighbouring threads read neighbours.
struct Place { line: u32, columns: vec4u, inside: vec4<bool> }

fn place_of(line: u32, member: u32, quad: u32) -> Place {
  {% if ALIGNED %}
  let columns = (quad * u.members + member) * 4u + vec4u(0u, 1u, 2u, 3u);
  let inside = vec4<bool>(columns.x < u.size);
  {% else %}
  let columns = (quad * 4u + vec4u(0u, 1u, 2u, 3u)) * u.members + member;
  let inside = columns < vec4u(u.size);
  {% endif %}
  // Columns past the end read the line's start, rather than fetch another line.
  return Place(line, select(vec4u(), columns, inside), inside);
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
{% include "elementwise/broadcast.wgsl" %}
{% endif %}

{% set bits = BROADCASTS %}
{% for x in range(INPUTS) %}
fn read_x{{ x }}(place: Place) -> vec4f {
  {% if bits % 2 %}
  let at = offsets_of(indices(place.line, place.columns))[{{ x }}];
  {% else %}
  let at = indices(place.line{% if x > 0 %} % u.x{{ x }}_lines{% endif %}, place.columns);
  {% endif %}
  return {% if ALIGNED and not bits % 2 %}load4_x{{ x }}(at.x){% else %}vec4f({% for j in range(4) %}load_x{{ x }}(at[{{ j }}]), {% endfor %}){% endif %};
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
  {% for j in range(4) %}
  if (place.inside[{{ j }}]) { store_{{ Y }}(at[{{ j }}], values[{{ j }}]); }
  {% endfor %}
  {% endif %}
}
{% endfor %}
