// Turns finished sums into results: alpha, bias, activation, and dropping what lies outside Y.
{% include "elementwise/activation.wgsl" %}
{% if BIAS %}
fn bias_row(matrix: u32, row: u32) -> u32 {
  var at = row * u.c_row;
  var rest = matrix;
  {% for i in range(BIAS_RANK) %}
  {% set axis = BIAS_RANK - 1 - i %}
  at += rest % u.c_size{{ axis }} * u.c_batch{{ axis }};
  rest /= u.c_size{{ axis }};
  {% endfor %}
  return at;
}
{% endif %}

{% if Y_QUADS %}
fn emit4(sums: vec4f, matrix: u32, row: u32, column: u32) {
  if (row < u.m && column < u.n) {
    var values = u.alpha * sums;
    {% if BIAS %}
    let at = bias_row(matrix, row) + (column + vec4u(0u, 1u, 2u, 3u)) * u.c_column;
    values += u.beta * vec4f(load_c(at.x), load_c(at.y), load_c(at.z), load_c(at.w));
    {% endif %}
    store4_y((matrix * u.m + row) * u.n + column, activate4(values));
  }
}
{% else %}
fn emit(sum: f32, matrix: u32, row: u32, column: u32) {
  if (row < u.m && column < u.n) {
    var value = u.alpha * sum;
    {% if BIAS %}
    value += u.beta * load_c(bias_row(matrix, row) + column * u.c_column);
    {% endif %}
    store_y(matrix * u.m * u.n + row * u.y_row + column * u.y_column, activate(value));
  }
}

fn emit4(sums: vec4f, matrix: u32, row: u32, column: u32) {
  {% for j in range(4) %}
  emit(sums[{{ j }}], matrix, row, column + {{ j }}u);
  {% endfor %}
}
{% endif %}
