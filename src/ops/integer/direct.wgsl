// A convolution with one thread for each result, for groups too small to fill a tile.
{% include "integer/zero_points.wgsl" %}

fn kernel(group: u32, local: u32) {
  let index = group * THREADS + local;
  if (index > u.y_last) { return; }
  let plane = index / u.n;
  let matrix = plane / u.m;
  let channel = plane % (u.groups * u.m);
  let w_zero_point = zero_point_of_a(0u, channel);
  let x_zero_point = zero_point_of_b(0u, 0u);
  var rest = index - plane * u.n;
  {% for i in range(AXES) %}
  {% set axis = AXES - 1 - i %}
  let origin{{ axis }} = rest % u.output{{ axis }} * u.stride{{ axis }} - u.before{{ axis }};
  rest /= u.output{{ axis }};
  {% endfor %}

  var sum = 0;
  var weight = channel * u.k * u.taps;
  for (var k = 0u; k < u.k; k++) {
    let at0 = matrix * u.k + k;
    let inside0 = true;
    {% for axis in range(AXES) %}
    for (var tap{{ axis }} = 0u; tap{{ axis }} < u.kernel{{ axis }}; tap{{ axis }}++) {
      // A position before the start wraps to a large one.
      let position = origin{{ axis }} + tap{{ axis }} * u.dilation{{ axis }};
      let at{{ axis + 1 }} = at{{ axis }} * u.input{{ axis }} + position;
      let inside{{ axis + 1 }} = inside{{ axis }} && position < u.input{{ axis }};
    {% endfor %}
      let x = signed_byte(load_b(at{{ AXES }}), u.b_flip) - x_zero_point;
      sum += select(0, x, inside{{ AXES }}) * (signed_byte(load_a(weight), u.a_flip) - w_zero_point);
      weight++;
    {% for axis in range(AXES) %}}{% endfor %}
  }
  store_y(index, sum);
}
