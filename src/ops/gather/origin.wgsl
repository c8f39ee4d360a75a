// Where in the data element `i` of the indices points, if it is 0.
fn origin(i: u32) -> u32 {
  var rest = i;
  var at = 0u;
  {% for j in range(RANK - 1) %}
  {% set axis = RANK - 1 - j %}
  {
    let outer = rest / u.size{{ axis }};
    at += (rest - outer * u.size{{ axis }}) * u.stride{{ axis }};
    rest = outer;
  }
  {% endfor %}
  return at + rest * u.stride0;
}
