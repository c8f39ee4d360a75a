// Copies a strided view, whose last axis makes the runs. Negative strides wrap.
fn run_start(run: u32) -> u32 {
  var rest = run;
  var at = u.offset;
  {% for j in range(RANK - 1) %}
  {% set axis = RANK - 1 - j %}
  at += rest % u.size{{ axis }} * u.stride{{ axis }};
  rest /= u.size{{ axis }};
  {% endfor %}
  return at{% if RANK %} + rest * u.stride0{% endif %};
}

{% include "strided/runs.wgsl" %}
