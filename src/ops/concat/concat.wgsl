// Threads are laid out over the output, so that stores are whole and in order whatever the inputs'
// widths; each looks up which input its columns come from. Input j fills the columns from start j
// to start j + 1 of this dispatch's part of every row.

{% for QUAD in range(2) %}
fn from_inputs{% if QUAD %}4{% endif %}(row: u32, column: u32) -> {% if QUAD %}Quad_y{% else %}Element_y{% endif %} {
  {% for j in range(INPUTS) %}
  {% if j + 1 < INPUTS %}if (column < u.start{{ j + 1 }}) {% endif %}{
    return load{% if QUAD %}4{% endif %}_x{{ j }}(row * (u.start{{ j + 1 }} - u.start{{ j }}) + column - u.start{{ j }});
  }
  {% endfor %}
}

{% endfor %}
fn kernel(group: u32, local: u32) {
  let i = (group * THREADS + local){% if WRITES_QUADS %} * 4u{% endif %};
  if (i >= u.size) { return; }
  let width = u.start{{ INPUTS }};
  var row = i / width;
  var column = i - row * width;
  let to = row * u.y_width + u.first_column + column;

  {% if READS_QUADS %}
  store4_y(to, from_inputs4(row, column));
  {% elif WRITES_QUADS %}
  var straddles = false;
  {% for j in range(INPUTS) %}
  straddles |= u.start{{ j + 1 }} - column - 1u < 3u;
  {% endfor %}
  var quad: Quad_y;
  if (straddles) {
    {% for j in range(4) %}
    quad[{{ j }}] = from_inputs(row, column);
    column++;
    if (column == width) { row++; column = 0u; }
    {% endfor %}
  } else {
    quad = from_inputs4(row, column);
  }
  store4_y(to, quad);
  {% else %}
  store_y(to, from_inputs(row, column));
  {% endif %}
}
