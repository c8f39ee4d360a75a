// Gather: each run of the output is the slice of x that one index names.
fn run_start(run: u32) -> u32 {
  let outer = run / (u.indices_last + 1u);
  let index = load_indices(run - outer * (u.indices_last + 1u));
  let slice = checked_index({% if not INT64 %}sign_extended{% endif %}(index), u.axis_size);
  return (outer * u.axis_size + slice) * u.run_length;
}

{% include "shader/lib/runs.wgsl" %}
