// Interpolates along one axis with any number of taps, or along two with two taps each.
{% include "shader/lib/remap.wgsl" %}
{% include "resize/table.wgsl" %}
{{ table_reader() }}

// Along the last axis.
fn blend(start: vec4u, pair: Pair) -> vec4f {
  let stride = u.stride{{ AXES - 1 }};
  return vec4f(gather(start + pair.first * stride)) * pair.first_weight
    + vec4f(gather(start + pair.second * stride)) * pair.second_weight;
}

fn vec4_at(place: Place) -> Vec4_y {
  let outer = pair_at(place.at[0], 0u);
  {% if AXES == 2 %}
  let inner = pair_at(u.begin1 + place.at[1], 0u);
  var total = blend(place.start + outer.first * u.stride0, inner) * outer.first_weight
    + blend(place.start + outer.second * u.stride0, inner) * outer.second_weight;
  {% else %}
  var total = blend(place.start, outer);
  for (var pair = 1u; pair < {{ PAIRS }}; pair++) { total += blend(place.start, pair_at(place.at[0], pair)); }
  {% endif %}
  {% if CROPS %}
  total = select(total, vec4f(u.value), (outer.first{% if AXES == 2 %} | inner.first{% endif %}) == vec4u(OUTSIDE));
  {% endif %}
  {% if ROUNDS %}
  total = clamp(round(total), vec4f(u.least), vec4f(u.most));
  {% endif %}
  return Vec4_y(total);
}
