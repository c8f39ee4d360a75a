// `workgroup_reduce`, with workgroup memory of its own.
var<workgroup> shared_totals: array<Total, THREADS>;
fn put_total(i: u32, total: Total) { shared_totals[i] = total; }
fn get_total(i: u32) -> Total { return shared_totals[i]; }
{% include "shader/lib/reduce_rounds.wgsl" %}
