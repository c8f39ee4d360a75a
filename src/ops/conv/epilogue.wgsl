// The tile kernels' epilogue. Y's contiguous axis is the matmul's N, so that stores are merged.
{% set EACH = 1 if Y_VEC4 else 4 %}
{% set RESULTS = EMITS * EACH %}
{% include "conv/results.wgsl" %}

fn place_in(matrix: u32, row: u32, column: u32) -> Place {
  return place_of(matrix, {{ "row, column" if Y_LAST else "column, row" }}, (row < u.m) & (column < u.n));
}

fn emit_all(sums: array<vec4f, {{ EMITS }}>, matrix: u32, starts: array<vec2u, {{ EMITS }}>, apart: u32) {
  var values: array<Result, {{ RESULTS }}>;
  var places: array<Place, {{ RESULTS }}>;
  {% for i in range(RESULTS) %}
  values[{{ i }}] = sums[{{ i // EACH }}]{{ "[" ~ i % 4 ~ "]" if not Y_VEC4 }};
  places[{{ i }}] = place_in(matrix, starts[{{ i // EACH }}].x, starts[{{ i // EACH }}].y + {{ i % EACH }}u * apart);
  {% endfor %}
  finish(values, places);
}
