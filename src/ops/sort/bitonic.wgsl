// A tile of entries in workgroup memory, and the steps of a bitonic sort on it. The includer
// defines `Entry` and `precedes`.
const TILE = 8u * THREADS;
var<workgroup> tile: array<Entry, TILE>;

// Whatever the stride between a thread's entries, neighbouring threads then meet different banks.
fn slot(i: u32) -> u32 { return i ^ ((i >> 3u) & 15u); }

fn order(a: ptr<function, Entry>, b: ptr<function, Entry>, falling: bool) {
  let first = *a;
  let swaps = precedes(*b, first) != falling;
  *a = select(first, *b, swaps);
  *b = select(*b, first, swaps);
}

// Sorts each bitonic `block` among the first `live` entries. Those fall whose index has the bit
// `falling`. A thread takes eight entries through three steps in registers, so a round of
// workgroup memory and its barrier serve three. It starts and ends with the tile's writes complete.
fn bitonic_merge(local: u32, block: u32, falling: u32, live: u32) {
  for (var distance = block / 2u; distance > 0u; distance /= 8u) {
    let stride = max(distance / 4u, 1u);
    let first = (local & ~(stride - 1u)) * 8u + (local & (stride - 1u));
    if (first < live) {
      {% for j in range(8) %}
      var entry{{ j }} = tile[slot(first + {{ j }}u * stride)];
      {% endfor %}
      {% for step in [4, 2, 1] %}
      if (distance >= {{ step }}u) {
        {% for j in range(8) %}
        {% if j // step % 2 == 0 %}
        order(&entry{{ j }}, &entry{{ j + step }}, ((first + {{ j }}u * stride) & falling) != 0u);
        {% endif %}
        {% endfor %}
      }
      {% endfor %}
      {% for j in range(8) %}
      tile[slot(first + {{ j }}u * stride)] = entry{{ j }};
      {% endfor %}
    }
    workgroupBarrier();
  }
}

fn earlier(a: Entry, b: Entry) -> Entry { return select(b, a, precedes(a, b)); }
