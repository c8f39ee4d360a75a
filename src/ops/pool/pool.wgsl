// A thread joins the windows of four outputs. Each window is first cut to the image, so that padding
// costs no loads. The file that METHOD names has the arithmetic.
{% include "shader/lib/real.wgsl" %}
{% include "shader/lib/remap.wgsl" %}
{% include METHOD %}

struct Axis { input: u32, kernel: u32, step: u32, dilation: u32, before: u32, after: u32 }

// Along one axis: where the first tap inside the image lies, how many do, and how many an average counts.
struct Taps { first: vec4u, count: vec4u, counted: vec4u }

// How many taps of the windows at `start` lie before `end`. Both count from the padding's start.
fn taps_before(end: u32, start: vec4u, axis: Axis) -> vec4u {
  var taps = max(vec4u(end), start) - start;
  if (axis.dilation > 1u) { taps = (taps + (axis.dilation - 1u)) / axis.dilation; }
  return min(taps, vec4u(axis.kernel));
}

fn taps_of(output: vec4u, axis: Axis) -> Taps {
  let start = output * axis.step;
  let skipped = taps_before(axis.before, start, axis);
  let count = taps_before(axis.before + axis.input, start, axis) - skipped;
  let padded = taps_before(axis.before + axis.input + axis.after, start, axis);
  return Taps(start + skipped * axis.dilation - axis.before, count, select(count, padded, u.counts_padding != 0u));
}

fn most(counts: vec4u) -> u32 { return max(max(counts.x, counts.y), max(counts.z, counts.w)); }

{# The loop over axis `a`, and inside it those over the later axes. #}
{% macro visit(a) %}
for (var k = 0u; k < {% if SIDE %}{{ SIDE }}u{% else %}most(taps{{ a }}.count){% endif %}; k++) {
  let at{{ a + 1 }} = at{{ a }} + (taps{{ a }}.first + k * u.dilation{{ a }}) * u.stride{{ a }};
  let inside{{ a + 1 }} = inside{{ a }} & (vec4u(k) < taps{{ a }}.count);
  {% if a + 1 < AXES %}
  {{ visit(a + 1) }}
  {% else %}
  total = join(total, at{{ AXES }}, inside{{ AXES }});
  {% endif %}
}
{% endmacro %}

fn vec4_at(place: Place) -> Vec4_y {
  var counted = vec4f(1.0);
  {% for a in range(AXES) %}
  let taps{{ a }} = taps_of(place.at[{{ a }}], Axis(u.input{{ a }}, u.kernel{{ a }}, u.step{{ a }}, u.dilation{{ a }}, u.before{{ a }}, u.after{{ a }}));
  counted *= vec4f(taps{{ a }}.counted);
  {% endfor %}
  let at0 = place.start;
  let inside0 = vec4<bool>(true);
  var total = IDENTITY;
  {{ visit(0) }}
  return finish(total, counted, place);
}
