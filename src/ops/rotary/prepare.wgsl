{# What happens to a head between its projection and attention: a bias, an RMS normalisation and a
   rotation, each of them optional. A Unit is four features, or one where heads are not aligned. #}

{% macro declare(rotates) %}
alias Unit = {{ "vec4f" if WIDE else "f32" }};
{% if rotates %}
struct Angles { cosine: Unit, sine: Unit }

// The cosine and sine for a feature, from one row of the tables.
fn angles(row: u32, feature: u32) -> Angles {
  let at = row * u.pairs;
  {% if WHOLE_ROWS %}
  return Angles({{ load("cos") }}(2u * at + feature), {{ load("sin") }}(2u * at + feature));
  {% elif INTERLEAVED and WIDE %}
  let i = at + feature / 2u;
  return Angles(vec2f(load_cos(i), load_cos(i + 1u)).xxyy, vec2f(load_sin(i), load_sin(i + 1u)).xxyy);
  {% else %}
  let i = at + {{ "feature / 2u" if INTERLEAVED else "select(feature - u.pairs, feature, feature < u.pairs)" }};
  return Angles({{ load("cos") }}(i), {{ load("sin") }}(i));
  {% endif %}
}
{% endif %}
{% endmacro %}

{% macro load(tensor) %}{{ "load4_" if WIDE else "load_" }}{{ tensor }}{% endmacro %}

{# Defines prepared_X. `position` is the row of the rotation's tables. #}
{% macro prepared(x) %}
{% set X = x.name %}
fn scaled_{{ X }}(at: u32, head: u32, feature: u32) -> Unit {
  var value = {{ load(x.tensor) }}(at + feature);
  {% if x.biased %}
  value += {{ load(X ~ "_bias") }}(u.{{ X }}_bias + head * u.features + feature);
  {% endif %}
  {% if x.normalized %}
  value *= {{ load(X ~ "_norm") }}(feature);
  {% endif %}
  return value;
}

fn prepared_{{ X }}(batch: u32, head: u32, row: u32, feature: u32, position: u32) -> Unit {
  let at = u.{{ X }}_offset + batch * u.{{ X }}_batch + head * u.{{ X }}_head + row * u.{{ X }}_position;
  var value = scaled_{{ X }}(at, head, feature);
  {% if x.rotated %}
  {% if INTERLEAVED and WIDE %}
  let partner = vec4f(-value.y, value.x, -value.w, value.z);
  {% elif INTERLEAVED %}
  let partner = scaled_{{ X }}(at, head, feature ^ 1u) * select(1.0, -1.0, feature % 2u == 0u);
  {% else %}
  let leads = feature < u.pairs;
  let partner = scaled_{{ X }}(at, head, select(feature - u.pairs, feature + u.pairs, leads)) * select(1.0, -1.0, leads);
  {% endif %}
  let angle = angles(position, feature);
  value = select(value, value * angle.cosine + partner * angle.sine, feature < 2u * u.pairs);
  {% endif %}
  {% if x.normalized %}
  // One factor for the whole head, so it may follow the rotation.
  var squares = Unit();
  for (var i = 0u; i < u.features; i += {{ 4 if WIDE else 1 }}u) {
    let each = {{ load(x.tensor) }}(at + i);
    squares += each * each;
  }
  value *= inverseSqrt({{ "dot(squares, vec4f(1.0))" if WIDE else "squares" }} / f32(u.features) + u.{{ X }}_epsilon);
  {% endif %}
  return value;
}
{% endmacro %}
