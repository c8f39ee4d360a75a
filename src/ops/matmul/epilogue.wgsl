// Turns finished sums into results: alpha, bias, activation, and dropping what lies outside Y.
{% include "shader/lib/activation.wgsl" %}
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

fn finished(sums: vec4f, matrix: u32, row: u32, columns: vec4u) -> vec4f {
  var values = u.alpha * sums;
  {% if BIAS %}
  let at = bias_row(matrix, row) + columns * u.c_column;
  values += u.beta * vec4f(load_c(at.x), load_c(at.y), load_c(at.z), load_c(at.w));
  {% endif %}
  return activate4(values);
}

{% if Y_VEC4 %}
fn emit4(sums: vec4f, matrix: u32, row: u32, column: u32) {
  if (row < u.m && column < u.n) {
    store4_y((matrix * u.m + row) * u.n + column, finished(sums, matrix, row, column + vec4u(0u, 1u, 2u, 3u)));
  }
}
{% else %}
// Four at a time, so that the four biases are waited for once.
fn emit_apart(sums: vec4f, matrix: u32, row: u32, column: u32, apart: u32) {
  if (row < u.m && column < u.n) {
    let columns = column + apart * vec4u(0u, 1u, 2u, 3u);
    let values = finished(sums, matrix, row, columns);
    let at = matrix * u.m * u.n + row * u.y_row + columns * u.y_column;
    store_y(at.x, values.x);
    {% for j in range(1, 4) %}
    if (columns[{{ j }}] < u.n) { store_y(at[{{ j }}], values[{{ j }}]); }
    {% endfor %}
  }
}

fn emit4(sums: vec4f, matrix: u32, row: u32, column: u32) { emit_apart(sums, matrix, row, column, 1u); }
{% endif %}
