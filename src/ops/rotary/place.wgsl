// Prepares heads and puts them in their place, such as the end of a cache. A thread takes one Unit.
{% import "rotary/prepare.wgsl" as prepare %}
{{ prepare.declare(x.rotated) }}

{{ prepare.prepared(x) }}

// How many positions of the sequence come before the rows of x.
fn start_of(batch: u32) -> u32 {
  {% if LENGTHS %}
  // The attention kernel reports a length that is out of range.
  let length = min(bitcast<u32>(load_lengths(batch)) + 1u, u.longest);
  return max(length, u.rows) - u.rows;
  {% else %}
  return u.start;
  {% endif %}
}

fn position_of(batch: u32, row: u32, start: u32) -> u32 {
  {% if IDS %}
  let id = load_ids(batch * u.ids_batch + row * u.ids_row);
  let ahead = id.x + row * (1u - u.ids_row);
  return checked_position(vec2u(ahead, id.y + u32(ahead < id.x)), u.positions);
  {% else %}
  return batch * u.table_batch + start + row;
  {% endif %}
}

fn kernel(group: u32, local: u32) {
  let item = group * THREADS + local;
  if (item >= u.items) { return; }
  let line = item / u.units;
  let feature = (item - line * u.units) * {{ 4 if WIDE else 1 }}u;
  let matrix = line / u.rows;
  let row = line - matrix * u.rows;
  let batch = matrix / u.heads;
  let head = matrix - batch * u.heads;

  let start = start_of(batch);
  var value = Unit();
  if (row < u.given_rows) {
    value = prepared_x(batch, head, row, feature, position_of(batch, row, start));
  }
  {% if PLACES %}
  if (load_places(row) < 0) { return; }
  let place = u32(load_places(row));
  {% else %}
  let place = start * u.appends + row;
  {% endif %}
  let at = u.y_offset + batch * u.y_batch + head * u.y_head + place * u.y_position;
  {{ "store4_y" if WIDE else "store_y" }}(at + feature, value);
}
