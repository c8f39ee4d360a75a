// Copies a cache, but for the positions that the update covers. A thread writes four elements.
{% include "shader/lib/int64.wgsl" %}

fn start_of(batch: u32) -> u32 {
  {% if not INDICES %}
  return 0u;
  {% elif CIRCULAR %}
  let index = load_indices(batch);
  let negative = index.y >= 0x80000000u;
  let size = select(index, negate64(index), negative);
  // The high word's remainder, times 2^32, one doubling at a time.
  var rest = size.y % u.capacity;
  for (var bit = 0u; bit < 32u && rest != 0u; bit++) { rest = rest * 2u % u.capacity; }
  rest = (rest + size.x % u.capacity) % u.capacity;
  return select(rest, u.capacity - rest, negative);
  {% else %}
  return checked_position(load_indices(batch), u.capacity - u.length + 1u);
  {% endif %}
}

fn element_at(i: u32, old: Element_y) -> Element_y {
  let line = min(i, u.y_last) / u.inner;
  let outer = line / u.capacity;
  let row = (line - outer * u.capacity + u.capacity - start_of(outer / u.per_batch)) % u.capacity;
  if (row >= u.length) { return old; }
  return load_update((outer * u.length + row - line) * u.inner + i);
}

fn kernel(group: u32, local: u32) {
  let i = (group * THREADS + local) * 4u;
  if (i <= u.y_last) {
    let old = load4_cache(i);
    store4_y(i, Vec4_y({% for j in range(4) %}element_at(i + {{ j }}u, old[{{ j }}]), {% endfor %}));
  }
}
