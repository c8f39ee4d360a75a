// A thread sums what the blocks over one pixel hold for it, so no two threads write one place.

{# A loop over the blocks that reach the pixel on this axis, around those of the later axes. #}
{% macro add_blocks(a) %}
for (var at{{ a }} = first{{ a }}; at{{ a }} <= last{{ a }}; at{{ a }}++) {
  let into{{ a }} = place{{ a }} - at{{ a }} * u.stride{{ a }};
  {% if DILATED %}
  if (into{{ a }} % u.dilation{{ a }} != 0u) { continue; }
  {% endif %}
  let row{{ a + 1 }} = row{{ a }} * u.taps{{ a }} + into{{ a }}{% if DILATED %} / u.dilation{{ a }}{% endif %};
  let block{{ a + 1 }} = block{{ a }} * u.grid{{ a }} + at{{ a }};
  {% if a + 1 < AXES %}
  {{ add_blocks(a + 1) }}
  {% else %}
  sum += load_x(row{{ AXES }} * u.blocks + block{{ AXES }});
  {% endif %}
}
{% endmacro %}

fn kernel(group: u32, local: u32) {
  let i = group * THREADS + local;
  if (i > u.y_last) { return; }
  var rest = i;
  {% for back in range(AXES) %}
  {% set a = AXES - 1 - back %}
  let place{{ a }} = rest % u.size{{ a }} + u.before{{ a }};
  rest /= u.size{{ a }};
  let reach{{ a }} = min((u.taps{{ a }} - 1u) * u.dilation{{ a }}, place{{ a }});
  let first{{ a }} = (place{{ a }} - reach{{ a }} + u.stride{{ a }} - 1u) / u.stride{{ a }};
  let last{{ a }} = min(place{{ a }} / u.stride{{ a }}, u.grid{{ a }} - 1u);
  {% endfor %}
  let row0 = rest;
  let block0 = 0u;
  var sum = 0.0;
  {{ add_blocks(0) }}
  store_y(i, sum);
}
