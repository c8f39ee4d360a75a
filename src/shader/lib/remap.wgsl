// A thread makes four neighbouring outputs, so stores are whole and in order. The includer defines
// `vec4_at`, with a lane for each output. Where the four lie ALONG_INNER or ALONG_ROW, coordinates
// that they share are splats, and the compiler does their arithmetic once.

// `start` is the offset in x of the outer and inner place. `at` has each axis's coordinate in y.
struct Place { first: u32, start: vec4u, at: array<vec4u, {{ AXES }}> }

fn place_of(first: u32) -> Place {
  var place = Place();
  place.first = first;
  {% if ALONG_INNER %}
  var rest = vec4u(first / u.inner);
  place.start = first - rest * u.inner;
  {% elif ALONG_ROW %}
  var rest = vec4u(first);
  {% else %}
  let each = min(first + vec4u(0u, 1u, 2u, 3u), vec4u(u.y_last));
  var rest = each / u.inner;
  place.start = each - rest * u.inner;
  {% endif %}
  {% for back in range(AXES) %}
  {% set a = AXES - 1 - back %}
  let outer{{ a }} = rest / u.to{{ a }};
  place.at[{{ a }}] = rest - outer{{ a }} * u.to{{ a }}{% if ALONG_ROW and loop.first %} + vec4u(0u, 1u, 2u, 3u){% endif %};
  rest = outer{{ a }};
  {% endfor %}
  place.start += rest * u.outer_stride;
  return place;
}

// The inputs at offsets that count from `start`. Past the end, any will do.
fn gather(at: vec4u) -> Vec4_x {
  {% if ALONG_INNER %}
  return load4_x(at.x);
  {% else %}
  return Vec4_x(load_x(at.x), load_x(at.y), load_x(at.z), load_x(at.w));
  {% endif %}
}

fn filled(values: Vec4_y, fill: Element_y, outside: vec4<bool>) -> Vec4_y {
  return Vec4_y({% for j in range(4) %}select(values[{{ j }}], fill, outside[{{ j }}]), {% endfor %});
}

fn kernel(group: u32, local: u32) {
  let first = (group * THREADS + local) * 4u;
  if (first <= u.y_last) { store4_y(first, vec4_at(place_of(first))); }
}
