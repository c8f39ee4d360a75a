// Multiplies matrices that stay in registers: the tensor cores' peak.
var<workgroup> tile: array<vec4u, {{ 64 * CHAINS }}>;

fn kernel(group: u32, local: u32) {
  for (var i = local; i < {{ 64 * CHAINS }}u; i += THREADS) { tile[i] = vec4u(bitcast<u32>(load_x(0u))); }
  workgroupBarrier();
  let left = subgroupMatrixLoad<subgroup_matrix_left<f16, {{ K }}, {{ M }}>, row_major>(&tile, 0u, 4u);
  {% for i in range(CHAINS) %}
  let right{{ i }} = subgroupMatrixLoad<subgroup_matrix_right<f16, {{ N }}, {{ K }}>, col_major>(&tile, {{ 64 * i }}u, 4u);
  var sums{{ i }} = subgroup_matrix_result<f32, {{ N }}, {{ M }}>();
  {% endfor %}
  for (var iteration = 0u; iteration < u.iterations; iteration++) {
    {% for i in range(CHAINS) %}
    sums{{ i }} = subgroupMatrixMultiplyAccumulate(left, right{{ i }}, sums{{ i }});
    {% endfor %}
  }
  workgroupBarrier();
  {% for i in range(CHAINS) %}
  subgroupMatrixStore<row_major>(&tile, {{ 64 * i }}u, sums{{ i }}, 4u);
  {% endfor %}
  workgroupBarrier();
  store_y(group * THREADS + local, bitcast<f32>(tile[local % {{ 64 * CHAINS }}u].x));
}
