// GatherND: each run of the output is the slice of x that one tuple of indices names.
{% include "gather/named_slice.wgsl" %}

fn run_start(run: u32) -> u32 { return named_slice(run) * u.run_length; }

{% include "shader/lib/runs.wgsl" %}
