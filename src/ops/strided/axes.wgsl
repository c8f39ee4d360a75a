// Where element `index` of a walk lies, in the input and in the output. Axes count from the last.
// A shader has room for AXES of them, so that the rank seldom needs a new one.
fn offsets_of(index: u32) -> vec2u {
  var rest = index;
  var at = vec2u(0u);
  {% for j in range(AXES) %}
  {% if not loop.last %}if (u.rank <= {{ j + 1 }}u) {% endif %}{ return at + rest * vec2u(u.x_stride{{ j }}, u.y_stride{{ j }}); }
  {% if not loop.last %}
  at += rest % u.size{{ j }} * vec2u(u.x_stride{{ j }}, u.y_stride{{ j }});
  rest /= u.size{{ j }};
  {% endif %}
  {% endfor %}
}
