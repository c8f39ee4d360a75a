// Copies each output's nearest input. An input that only REPEATS needs no table.
{% include "shader/lib/remap.wgsl" %}
{% if not REPEATS %}
{% include "resize/table.wgsl" %}
{{ table_reader() }}
{% endif %}

fn vec4_at(place: Place) -> Vec4_y {
  var at = place.start;
  {% for a in range(AXES) %}
  {% if REPEATS %}
  let source{{ a }} = place.at[{{ a }}] / u.copies{{ a }};
  {% else %}
  let source{{ a }} = pair_at(u.begin{{ a }} + place.at[{{ a }}], 0u).first;
  {% endif %}
  at += source{{ a }} * u.stride{{ a }};
  {% endfor %}
  {% if CROPS and not REPEATS %}
  let outside = (source0{% for a in range(1, AXES) %} | source{{ a }}{% endfor %}) == vec4u(OUTSIDE);
  return filled(gather(at), {{ "vec2u(u.value_low, u.value_high)" if WIDE_VALUE else "u.value_low" }}, outside);
  {% else %}
  return gather(at);
  {% endif %}
}
