// Subgroup matrices are experimental, and their spelling has changed. This uses all that the
// kernels do: where it does not compile, wgk goes on without tensor cores.
enable f16;
enable subgroups;
enable chromium_experimental_subgroup_matrix;
diagnostic(off, chromium.subgroup_matrix_uniformity);

var<workgroup> tile: array<vec4u, 128>;

@compute @workgroup_size({{ THREADS }})
fn main(@builtin(subgroup_id) subgroup: u32) {
  let x = subgroupMatrixLoad<subgroup_matrix_left<f16, {{ K }}, {{ M }}>, row_major>(&tile, subgroup, 4u);
  let y = subgroupMatrixLoad<subgroup_matrix_right<f16, {{ N }}, {{ K }}>, col_major>(&tile, 0u, 4u);
  let sums = subgroupMatrixMultiplyAccumulate(x, y, subgroup_matrix_result<f32, {{ N }}, {{ M }}>());
  subgroupMatrixStore<row_major>(&tile, 0u, sums, 4u);
  {% if INT8_K > 0 %}
  let a = subgroupMatrixLoad<subgroup_matrix_left<i8, {{ INT8_K }}, {{ INT8_M }}>, row_major>(&tile, subgroup, 4u);
  let b = subgroupMatrixLoad<subgroup_matrix_right<i8, {{ INT8_N }}, {{ INT8_K }}>, col_major>(&tile, 0u, 4u);
  let whole = subgroupMatrixMultiplyAccumulate(a, b, subgroup_matrix_result<i32, {{ INT8_N }}, {{ INT8_M }}>());
  subgroupMatrixStore<row_major>(&tile, 0u, whole, 4u);
  {% endif %}
}
