// The METHOD of the layer normalisations. They subtract the row's mean, unless they go by its root
// mean square, and their normalizer is the inverse of its standard deviation.
// LpNormalization's is the inverse of the NORM, and 0 for a row of zeros.

// Values count from the row's first, so that a large common offset costs no precision.
fn origin_of(row: u32) -> f32 {
  {% if SUBTRACTS %}
  let first = values_at(Place(row, vec4u(), vec4<bool>())).x;
  return select(0.0, first, is_finite(first));
  {% else %}
  return 0.0;
  {% endif %}
}

const IDENTITY = 0.0;
fn partial_of(values: vec4f, place: Place) -> f32 { return sum_inside(values, place); }
fn combine(a: f32, b: f32) -> f32 { return a + b; }
fn mean_or_max_of(total: f32) -> f32 { return total / f32(u.size); }

// What the registers keep for the results.
fn held(differences: vec4f) -> vec4f { return differences; }
fn terms_of(values: vec4f) -> vec4f { return {{ "abs(values)" if NORM == 1 else "values * values" }}; }

fn normalizer_of(total: f32) -> f32 {
  {% if NORM %}
  return select(keep_nan(total, 0.0), {{ "1.0 / total" if NORM == 1 else "inverseSqrt(total)" }}, is_normal(total));
  {% else %}
  let variance = total / f32(u.size) + u.epsilon;
  let limit = select(select(0.0, infinity(), is_tiny(variance)), not_a_number(), !real_at_most(0.0, variance));
  return select(limit, inverseSqrt(variance), is_normal(variance) && sign_bit(variance) == 0u);
  {% endif %}
}

// SCALE and SHIFT are the numbers of those inputs, or 0 without them.
fn result(values: vec4f, normalizer: f32, place: Place) -> vec4f {
  return values * normalizer{% if SCALE %} * read_x{{ SCALE }}(place){% endif %}{% if SHIFT %} + read_x{{ SHIFT }}(place){% endif %};
}
