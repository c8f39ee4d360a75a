// The second pass of split-K. A thread adds the partial sums of one result, or of four,
// always in the same order, and applies the epilogue. With no parts, that leaves the bias.
{% set EMITS = 1 %}
{% include EPILOGUE if EPILOGUE else "matmul/epilogue.wgsl" %}

fn kernel(group: u32, local: u32) {
  let i = (group * THREADS + local){{ " * 4u" if Y_VEC4 }};
  if (i >= u.size) { return; }
  let line = i / u.n;
  let matrix = line / u.m;
  let row = line - matrix * u.m;
  let column = i - line * u.n;

  var sum = {{ "vec4f()" if Y_VEC4 else "0.0f" }};
  let at = matrix * u.m * u.n + row * u.y_row + column * u.y_column;
  for (var split = 0u; split < u.splits; split += 4u) {
    {% for s in range(4) %}
    let part{{ s }} = load{{ 4 if Y_VEC4 }}_parts(min(split + {{ s }}u, u.splits - 1u) * u.size + at);
    {% endfor %}
    {% for s in range(4) %}
    sum = select(sum, sum + part{{ s }}, split + {{ s }}u < u.splits);
    {% endfor %}
  }
  {% if EPILOGUE %}
  emit_all(array(vec4f(sum)), matrix, array(vec2u(row, column)), u.n);
  {% elif Y_VEC4 %}
  emit4(sum, matrix, row, column);
  {% else %}
  store_y(matrix * u.m * u.n + row * u.y_row + column * u.y_column, finished(vec4f(sum), matrix, row, vec4u(column)).x);
  {% endif %}
}
