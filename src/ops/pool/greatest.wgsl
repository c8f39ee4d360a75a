// The METHOD of MaxPool. It compares integer keys, because `max` may lose a NaN.
const LEAST = vec4i(-0x7fffffff - 1);

{% if FLOAT %}
// The keys are in the order of the numbers, from -infinity at LEAST. Negative NaNs wrap to the top.
fn mirrored(bits: vec4i) -> vec4i { return bits ^ ((bits >> vec4u(31u)) & vec4i(0x7fffffff)); }
fn keys_of(values: vec4f) -> vec4i { return mirrored(bitcast<vec4i>(values)) - 0x7fffff; }
fn values_of(keys: vec4i) -> vec4f { return bitcast<vec4f>(mirrored(keys + 0x7fffff)); }
{% else %}
fn keys_of(values: Vec4_x) -> vec4i { return vec4i(values); }
fn values_of(keys: vec4i) -> Vec4_y { return Vec4_y(max(keys, vec4i(bitcast<i32>(u.lowest)))); }
{% endif %}

{% if not INDICES %}
const IDENTITY = LEAST;
fn join(total: vec4i, at: vec4u, inside: vec4<bool>) -> vec4i {
  return max(total, select(LEAST, keys_of(gather(at)), inside));
}
fn finish(total: vec4i, counted: vec4f, place: Place) -> Vec4_y { return values_of(total); }
{% else %}
struct Best { rank: vec4i, keys: vec4i, at: vec4u }
const NOWHERE = vec4u(0xffffffffu);
const IDENTITY = Best(LEAST, LEAST, NOWHERE);

// The first of equals wins. All NaNs are equal, and so are the two zeros.
fn join(best: Best, at: vec4u, inside: vec4<bool>) -> Best {
  let values = gather(at);
  {% if FLOAT %}
  let rank = vec4i({% for j in range(4) %}select(rank_of(values[{{ j }}]), 0x7fffffff, is_nan(values[{{ j }}])), {% endfor %});
  {% else %}
  let rank = keys_of(values);
  {% endif %}
  let wins = inside & (rank > best.rank);
  return Best(select(best.rank, rank, wins), select(best.keys, keys_of(values), wins), select(best.at, at, wins));
}

fn finish(best: Best, counted: vec4f, place: Place) -> Vec4_y {
  var index = best.at;
  {% if COLUMN_MAJOR %}
  index = vec4u();
  {% for back in range(AXES) %}
  {% set a = AXES - 1 - back %}
  index = index * u.input{{ a }} + best.at / u.stride{{ a }} % u.input{{ a }};
  {% endfor %}
  index += place.start;
  {% endif %}
  let high = select(vec4u(), NOWHERE, best.at == NOWHERE);
  store4_indices(place.first, Vec4_indices({% for j in range(4) %}vec2u(index[{{ j }}] | high[{{ j }}], high[{{ j }}]), {% endfor %}));
  return values_of(best.keys);
}
{% endif %}
