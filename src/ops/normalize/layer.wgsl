// The centre is the line's mean, and the spread the inverse of its standard deviation.
const NO_CENTRE = 0.0;
fn meet(a: f32, b: f32) -> f32 { return a + b; }

// Values count from the line's first, so that a large common offset costs no precision.
fn origin_of(line: u32) -> f32 {
  {% if CENTRED %}
  let first = values_at(Place(line, vec4u(), vec4<bool>())).x;
  return select(0.0, first, is_finite(first));
  {% else %}
  return 0.0;
  {% endif %}
}

fn centre_part(values: vec4f, place: Place) -> f32 { return sum_inside(values, place); }
fn centre_of(total: f32) -> f32 { return total / f32(u.size); }
fn held(centred: vec4f) -> vec4f { return centred; }
fn spread_terms(values: vec4f) -> vec4f { return values * values; }

fn spread_of(total: f32) -> f32 {
  let variance = total / f32(u.size) + u.epsilon;
  let limit = select(select(0.0, infinity(), is_tiny(variance)), not_a_number(), !real_at_most(0.0, variance));
  return select(limit, inverseSqrt(variance), is_normal(variance) && sign_bit(variance) == 0u);
}

{% if WRITES_y %}
fn result(values: vec4f, spread: f32, place: Place) -> vec4f {
  return values * spread * read_x{{ ADDENDS + 1 }}(place){% if SHIFT %} + read_x{{ ADDENDS + 2 }}(place){% endif %};
}
{% endif %}
