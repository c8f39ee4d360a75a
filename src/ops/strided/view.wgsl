// Copies a strided view, whose last axis makes the runs. Negative strides wrap.
{% include "strided/axes.wgsl" %}

fn run_start(run: u32) -> u32 { return u.offset + offsets_of(run).x; }

{% include "shader/lib/runs.wgsl" %}
