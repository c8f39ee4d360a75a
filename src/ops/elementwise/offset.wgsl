// Where broadcast input number x holds the value for the result at `index`.
fn offset_x{{ x }}(index: u32) -> u32 {
  var rest = index;
  var offset = 0u;
  {% for i in range(RANK - 1) %}
  {% set axis = RANK - 1 - i %}
  offset += rest % u.size{{ axis }} * u.x{{ x }}_stride{{ axis }};
  rest /= u.size{{ axis }};
  {% endfor %}
  return offset + rest * u.x{{ x }}_stride0;
}
