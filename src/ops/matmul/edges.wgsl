// A last few rows or columns would start tiles that are nearly empty. Workgroups at the end of the
// grid take them instead, one line at a time, while the tiles run. The includer lends its workgroup
// memory as `put_total` and `get_total`, and names its loads of elements in LOAD. SUMS is how many
// registers its results take, which an edge spends on loads in flight.
alias Total = vec4f;
fn combine(a: Total, b: Total) -> Total { return a + b; }
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce_in %}
{{ workgroup_reduce_in("Total", "combine", put="put_total", get="get_total") }}

{% set ROWS = 1 %}
{% for side in range(2 - Y_QUADS) %}
// Ragged loads take too long to compile to have several copies.
{% set UNROLL = min(max(SUMS // 16 * (side * A_ALIGNED + (1 - side) * B_ALIGNED), 1), 4) %}
{% include "matmul/few_lines.wgsl" %}
{% endfor %}

fn edge(group: u32, local: u32) {
  {% if not Y_QUADS %}
  if (group >= u.row_edge_groups) {
    let teams = u.column_edge_teams;
    var job = job_among(group - u.row_edge_groups, u.column_edge_blocks, u.n - u.edge_column, teams * 4u, 1u);
    job.column += u.edge_column;
    few_columns(job, local, teams, THREADS / teams);
    return;
  }
  {% endif %}
  let teams = u.row_edge_teams;
  var job = job_among(group, u.m - u.edge_row, u.row_edge_blocks, 1u, teams * 4u);
  job.row += u.edge_row;
  few_rows(job, local, teams, THREADS / teams);
}
