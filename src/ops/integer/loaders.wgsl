// How a thread of tiles.wgsl gets a vector from each of its four lines. `fetch` only starts the
// loads, and `decoded` finishes them once other work has hidden the wait. Any value will do for a
// line outside the matrix.
alias Four = array<vec4u, 4>;

struct Source {
  starts: vec4u,
  {% for axis in range(AXES if B_LAYOUT == "patches" else 0) %}
  origins{{ axis }}: vec4u,
  {% endfor %}
  padding: u32,
}

fn source_of(job: Job, is_b: bool, quarter: u32) -> Source {
  var source: Source;
  if (!is_b) {
    source.starts = (job.a * u.m + job.row + quarter + QUARTER * vec4u(0u, 1u, 2u, 3u)) * u.vectors;
    return source;
  }
  let columns = job.column + quarter * 4u + vec4u(0u, 1u, 2u, 3u);
  {% if B_LAYOUT == "columns" %}
  source.starts = (job.b * u.n + columns) * u.vectors;
  {% elif B_LAYOUT == "rows" %}
  source.starts = vec4u((job.b * u.k * u.n + columns.x) / 4u);
  {% else %}
  source.starts = vec4u(job.b * u.pixels);
  source.padding = ((u32(zero_point_of_b(0u, 0u)) & 0xffu) * 0x01010101u) ^ u.b_flip;
  var rest = columns;
  {% for i in range(AXES) %}
  {% set axis = AXES - 1 - i %}
  source.origins{{ axis }} = rest % u.output{{ axis }} * u.stride{{ axis }} - u.before{{ axis }};
  rest /= u.output{{ axis }};
  {% endfor %}
  {% endif %}
  return source;
}

{% macro four_vectors(x, at) %}Four({% for j in range(4) %}load4_{{ x }}({{ at }}[{{ j }}] * 4u), {% endfor %}){% endmacro %}
fn fetch(source: Source, is_b: bool, vector: u32) -> Four {
  let at = source.starts + vector;
  if (!is_b) { return {{ four_vectors("a", "at") }}; }
  {% if B_LAYOUT == "columns" %}
  return {{ four_vectors("b", "at") }};
  {% elif B_LAYOUT == "rows" %}
  // A word from each of 16 rows.
  var words: Four;
  {% for j in range(4) %}
  let at{{ j }} = source.starts + (vector * 16u + vec4u(0u, 4u, 8u, 12u) + {{ j }}u) * (u.n / 4u);
  words[{{ j }}] = vec4u(load_b(at{{ j }}.x), load_b(at{{ j }}.y), load_b(at{{ j }}.z), load_b(at{{ j }}.w));
  {% endfor %}
  return words;
  {% else %}
  var tap = vector / u.vectors_in_tap;
  let in_tap = vector - tap * u.vectors_in_tap;
  var pixels = source.starts;
  var step = 1u;
  var inside = vec4(true);
  {% for i in range(AXES) %}
  {% set axis = AXES - 1 - i %}
  // A position before the start wraps to a large one.
  let positions{{ axis }} = source.origins{{ axis }} + {{ "tap" if loop.last else "tap % u.kernel" ~ axis }} * u.dilation{{ axis }};
  inside &= positions{{ axis }} < vec4u(u.input{{ axis }});
  pixels += positions{{ axis }} * step;
  step *= u.input{{ axis }};
  tap /= u.kernel{{ axis }};
  {% endfor %}
  var vectors: Four;
  {% for j in range(4) %}
  vectors[{{ j }}] = vec4u(source.padding);
  if (inside[{{ j }}]) { vectors[{{ j }}] = load4_b((pixels[{{ j }}] * u.vectors_in_tap + in_tap) * 4u); }
  {% endfor %}
  return vectors;
  {% endif %}
}

// Signed, and zero past the end of K.
fn decoded(fetched: Four, is_b: bool, vector: u32) -> Four {
  let flip = vec4u(select(u.a_flip, u.b_flip, is_b));
  {% if B_LAYOUT == "rows" %}
  if (is_b) {
    {% for j in range(4) %}
    let row{{ j }} = select(vec4u(), fetched[{{ j }}] ^ flip, vector * 16u + vec4u(0u, 4u, 8u, 12u) + {{ j }}u < vec4u(u.k));
    {% endfor %}
    // Transposes four blocks of 4 x 4 bytes: first bytes change places, and then pairs of them.
    let top = exchanged(row0, row1, 0x00ff00ffu, 8u);
    let bottom = exchanged(row2, row3, 0x00ff00ffu, 8u);
    let even = exchanged(top[0], bottom[0], 0xffffu, 16u);
    let odd = exchanged(top[1], bottom[1], 0xffffu, 16u);
    return Four(even[0], odd[0], even[1], odd[1]);
  }
  {% endif %}
  let mask = vec4u(select(0u, ~0u, vector < u.vectors));
  return Four({% for j in range(4) %}(fetched[{{ j }}] ^ flip) & mask, {% endfor %});
}
{% if B_LAYOUT == "rows" %}

// Swaps the high fields of x with the low fields of y.
fn exchanged(x: vec4u, y: vec4u, low_fields: u32, bits: u32) -> array<vec4u, 2> {
  let low = vec4u(low_fields);
  return array((x & low) | ((y << vec4u(bits)) & ~low), ((x >> vec4u(bits)) & low) | (y & ~low));
}
{% endif %}
