// Threads are laid out over the output, so that stores are whole and in order whatever the inputs'
// widths; each looks up which input its columns come from. Input j fills the columns from start j
// to start j + 1 of this dispatch's part of every row.

// Decoding waits for memory, so it stays out of the branches: their loads then overlap.
fn fetch(row: u32, column: u32) -> Fetched_x0 {
  {% for j in range(INPUTS) %}
  {% if not loop.last %}if (column < u.start{{ j + 1 }}) {% endif %}{
    return fetch4_x{{ j }}(row * (u.start{{ j + 1 }} - u.start{{ j }}) + column - u.start{{ j }});
  }
  {% endfor %}
}

fn kernel(group: u32, local: u32) {
  let i = (group * THREADS + local){% if WRITES_VEC4S %} * 4u{% endif %};
  if (i >= u.size) { return; }
  let width = u.start{{ INPUTS }};
  var row = i / width;
  var column = i - row * width;
  let to = row * u.y_width + u.first_column + column;
  let first = fetch(row, column);

  {% if READS_VEC4S %}
  store4_y(to, decode4_x0(first));
  {% elif WRITES_VEC4S %}
  var straddles = false;
  {% for j in range(INPUTS) %}
  straddles |= u.start{{ j + 1 }} - column - 1u < 3u;
  {% endfor %}
  var others: array<Fetched_x0, 3>;
  if (straddles) {
    {% for j in range(3) %}
    column++;
    if (column == width) { row++; column = 0u; }
    others[{{ j }}] = fetch(row, column);
    {% endfor %}
  }
  var values = decode4_x0(first);
  if (straddles) {
    {% for j in range(3) %}
    values[{{ j + 1 }}] = decode4_x0(others[{{ j }}])[0];
    {% endfor %}
  }
  store4_y(to, values);
  {% else %}
  store_y(to, decode4_x0(first)[0]);
  {% endif %}
}
