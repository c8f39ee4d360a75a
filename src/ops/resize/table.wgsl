// The table of taps. The coordinates of all axes are numbered in one line. An entry is two places
// in the input and their weights. Every fourth coordinate lies side by side, as threads read them.
const OUTSIDE = 0xffffffffu;

fn entry_of(coordinate: u32, pair: u32) -> u32 {
  return (pair * 4u + (coordinate & 3u)) * u.coordinates + (coordinate & ~3u);
}

{% macro table_reader() %}
struct Pair { first: vec4u, second: vec4u, first_weight: vec4f, second_weight: vec4f }

fn pair_at(coordinates: vec4u, pair: u32) -> Pair {
  {% for j in range(4) %}
  let entry{{ j }} = load4_taps(entry_of(coordinates[{{ j }}], pair));
  {% endfor %}
  {% for field in range(4) %}
  let field{{ field }} = vec4u({% for j in range(4) %}entry{{ j }}[{{ field }}], {% endfor %});
  {% endfor %}
  return Pair(field0, field1, bitcast<vec4f>(field2), bitcast<vec4f>(field3));
}
{% endmacro %}
