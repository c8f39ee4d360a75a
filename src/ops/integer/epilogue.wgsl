// Turns the sums of tiles.wgsl into results, and drops what lies outside Y.
{% if SCALED %}
{% include "shader/lib/activation.wgsl" %}
{% if ACTIVATION == "x" %}
{% include "shader/lib/real.wgsl" %}
{% endif %}
{% include "integer/conversions.wgsl" %}
{% endif %}

// Of a row of A or a column of B. `total` is the sum of its elements.
struct Terms { zero_point: i32, total: i32, scale: f32, bias: f32 }
var<workgroup> line_terms: array<Terms, 2u * TILE>;

// For one of the tile's lines, without the total.
fn terms_of(job: Job, index: u32) -> Terms {
  if (index < TILE) {
    let matrix = job.a;
    let line = job.row + index;
    return Terms(zero_point_of_a(matrix, line), 0, {{ per_line("a_scale") if SCALED else "0.0" }}, 0.0);
  }
  let matrix = job.b;
  let line = job.column + index % QUARTER * 4u + index % TILE / QUARTER;
  return Terms(zero_point_of_b(matrix, line), 0, {{ per_line("b_scale") if SCALED else "0.0" }}, {{ "load_bias(line)" if BIAS else "0.0" }});
}

// Four neighbours. Their totals are of the differences from the zero points.
struct Columns { first: u32, zero_points: vec4i, totals: vec4i, scales: vec4f, biases: vec4f }

fn columns_of(quarter: u32) -> Columns {
  var columns: Columns;
  columns.first = quarter * 4u;
  {% for j in range(4) %}
  let terms{{ j }} = line_terms[TILE + {{ j }}u * QUARTER + quarter];
  columns.zero_points[{{ j }}] = terms{{ j }}.zero_point;
  columns.totals[{{ j }}] = terms{{ j }}.total - i32(u.k) * terms{{ j }}.zero_point;
  columns.scales[{{ j }}] = terms{{ j }}.scale;
  columns.biases[{{ j }}] = terms{{ j }}.bias;
  {% endfor %}
  return columns;
}

fn emit4(products: vec4i, job: Job, line: u32, columns: Columns) {
  let row = job.row + line;
  let column = job.column + columns.first;
  if (row >= u.m || column >= u.n) { return; }
  let terms = line_terms[line];
  let sums = products - columns.zero_points * terms.total - terms.zero_point * columns.totals;
  {% if SCALED %}
  // Each step is rounded, as it is by the nodes that a graph fuses into this.
  let scaled = opaque4(opaque4(to_real(sums)) * opaque4(terms.scale * columns.scales));
  let y = activate4(scaled{{ " + columns.biases" if BIAS }});
  {% else %}
  let y = sums;
  {% endif %}
  let at = (job.matrix * u.m + row) * u.n + column;
  {% if Y_VEC4 %}
  store4_y(at, y);
  {% else %}
  {% for j in range(4) %}
  if (column + {{ j }}u < u.n) { store_y(at + {{ j }}u, y[{{ j }}]); }
  {% endfor %}
  {% endif %}
}
{% if SCALED %}

fn opaque4(a: vec4f) -> vec4f { return bitcast<vec4f>(bitcast<vec4u>(a) ^ vec4u(u.zero)); }
{% endif %}
