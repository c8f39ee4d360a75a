{% if EDGES %}
// A last few rows or columns would start tiles that are nearly empty. Workgroups at the end of the
// grid take them instead, as a GEMV for each, while the tiles run. The multiplier lends its workgroup
// memory as `put_total` and `get_total`.
{% import "matmul/gemv_lines.wgsl" as gemv %}
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce_in %}
{{ gemv.declare() }}
{{ workgroup_reduce_in("Total", "combine", put="put_total", get="get_total") }}

fn kernel(group: u32, local: u32) {
  if (group < u.tile_groups) { whole_tile(group, local); } else { edge(group - u.tile_groups, local); }
}

fn edge(group: u32, local: u32) {
  {% if not Y_VEC4 %}
  if (group >= u.row_edge_groups) {
    let n_threads = u.column_edge_threads;
    var job = job_among(group - u.row_edge_groups, u.column_edge_blocks, u.n - u.edge_column, n_threads * 4u, 1u);
    job.column += u.edge_column;
    column_edge(job, local, n_threads, THREADS / n_threads);
    return;
  }
  {% endif %}
  let n_threads = u.row_edge_threads;
  var job = job_among(group, u.m - u.edge_row, u.row_edge_blocks, 1u, n_threads * 4u);
  job.row += u.edge_row;
  row_edge(job, local, n_threads, THREADS / n_threads);
}

{% call(total, i) gemv.function("row_edge", thin=a, wide=b, lines=1, unroll=b.edge_unroll, load=ELEMENT_LOAD) %}
if (k_thread == 0u) { emit4({{ total }}, job.matrix, job.row + {{ i }}u, column); }
{% endcall %}
{% if not Y_VEC4 %}

{% call(total, i) gemv.function("column_edge", thin=b, wide=a, lines=1, unroll=a.edge_unroll, load=ELEMENT_LOAD) %}
// The corner belongs to the rows' edge.
for (var j = 0u; k_thread == 0u && j < 4u && row + j < u.edge_row; j++) {
  emit_apart(vec4f({{ total }}[j]), job.matrix, row + j, job.column + {{ i }}u, u.n);
}
{% endcall %}
{% endif %}
{% else %}
fn kernel(group: u32, local: u32) { whole_tile(group, local); }
{% endif %}
