// Repacks a transposed convolution's weights. A thread writes four, and zeros for the taps that a
// phase lacks.
fn weight_at(i: u32) -> u32 {
  var rest = i / u.columns;
  let column = i - rest * u.columns;
  let group = column / u.group_columns;
  var phase = (column - group * u.group_columns) / u.outputs;
  var at = ((group * u.inputs + rest % u.inputs) * u.outputs + column % u.outputs) * u.kernel_size;
  var exists = true;
  rest /= u.inputs;
  {% for i in range(RANK) %}
  {% set axis = RANK - 1 - i %}
  {
    let reach = (u.taps{{ axis }} - 1u - rest % u.taps{{ axis }}) * u.stride{{ axis }} + phase % u.stride{{ axis }};
    let tap = reach / u.gap{{ axis }};
    exists &= (tap * u.gap{{ axis }} == reach) & (tap < u.kernel{{ axis }});
    at += tap * u.w_step{{ axis }};
    rest /= u.taps{{ axis }};
    phase /= u.stride{{ axis }};
  }
  {% endfor %}
  return select(0u, load_w(at), exists);
}

fn kernel(group: u32, local: u32) {
  let i = (group * THREADS + local) * 4u;
  if (i <= u.y_last) { store4_y(i, vec4u(weight_at(i), weight_at(i + 1u), weight_at(i + 2u), weight_at(i + 3u))); }
}
