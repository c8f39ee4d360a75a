// A GEMV: a vector or a few rows of A times B, which is read once.
{% import "matmul/gemv_lines.wgsl" as gemv %}
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce %}
{% include "matmul/job.wgsl" %}
{% include "matmul/epilogue.wgsl" %}

{{ gemv.declare() }}
{{ workgroup_reduce("Total", "combine") }}

{% call(total, i) gemv.function("gemv", thin=a, wide=b, lines=ROWS, unroll=UNROLL) %}
if (k_thread == 0u) { emit4({{ total }}, job.matrix, job.row + {{ i }}u, column); }
{% endcall %}

fn kernel(group: u32, local: u32) {
  gemv(job_of(group, {{ ROWS }}u, u.n_threads * 4u), local, u.n_threads, u.k_threads);
}
