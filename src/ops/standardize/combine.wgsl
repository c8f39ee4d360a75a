{# Defines the moments of a set of values of `type`, and `workgroup_reduce` for them. #}
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce %}
{% macro moments_of(type) %}
// `squares` sums the squared distances from the mean, so a large common offset does not cancel.
struct Moments { mean: {{ type }}, squares: {{ type }}, count: f32 }

// Chan's update.
fn combine(a: Moments, b: Moments) -> Moments {
  let count = a.count + b.count;
  let share = b.count / max(count, 1.0);
  let distance = b.mean - a.mean;
  let moved = distance * share;
  return Moments(a.mean + moved, a.squares + b.squares + distance * (moved * a.count), count);
}

{{ workgroup_reduce("Moments", "combine") }}
{% endmacro %}
