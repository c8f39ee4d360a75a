// A few rows of A times B, which is read once.
{% include "matmul/job.wgsl" %}
{% include "matmul/epilogue.wgsl" %}

alias Total = vec4f;
fn combine(a: Total, b: Total) -> Total { return a + b; }
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce %}
{{ workgroup_reduce("Total", "combine") }}

{% set LOAD = "load" %}
{% set side = 0 %}
{% include "matmul/few_lines.wgsl" %}

fn kernel(group: u32, local: u32) {
  few_rows(job_of(group, {{ ROWS }}u, u.teams * 4u), local, u.teams, u.members);
}
