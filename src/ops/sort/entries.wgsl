// How a pass of TopK reads and writes its entries.
{% include "sort/keys.wgsl" %}

// Every real entry precedes it.
const PADDING = ~Entry();

{% if SOURCE != "entries" %}
fn element_entry(row: u32, position: u32) -> Entry {
  return select(PADDING, entry_of(load_x(row * u.size + position), position), position < u.size);
}
{% endif %}
{% if SOURCE != "elements" %}
fn stored_entry(i: u32) -> Entry { return {{ "load4_entries(4u * i)" if BITS == 64 else "load_entries(i)" }}; }
{% endif %}

// Entry `i` of a row of the source.
fn entry_at(row: u32, i: u32) -> Entry {
  {% if SOURCE == "elements" %}
  return element_entry(row, i);
  {% elif SOURCE == "entries" %}
  return select(PADDING, stored_entry(row * u.length + i), i < u.length);
  {% else %}
  let member = i / u.k;
  let chunk = stored_entry(row * u.k + i - member * u.k).x & (u.chunks - 1u);
  return element_entry(row, chunk + member * u.chunks);
  {% endif %}
}

fn put(row: u32, rank: u32, entry: Entry) {
  {% if FINAL %}
  let outer = row / u.inner;
  let at = (outer * u.kept + rank) * u.inner + row - outer * u.inner;
  store_values(at, load_x(row * u.size + entry.x));
  store_indices(at, vec2u(entry.x, 0u));
  {% elif BITS == 64 %}
  store4_sorted(4u * (row * u.kept + rank), entry);
  {% else %}
  store_sorted(row * u.kept + rank, entry);
  {% endif %}
}
