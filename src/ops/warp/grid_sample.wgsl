// A thread finds the taps of one point once, and then reads them in each of its channels.
{% include "shader/lib/real.wgsl" %}
const OUTSIDE = 0xffffffffu;

// Along one axis. A tap in the padding of zeros lies OUTSIDE.
struct Taps { places: vec4u, weights: vec4f }

fn rounded(a: f32) -> f32 { return opaque(a, u.zero); }

fn padded(taps: vec4i, size: u32) -> vec4u {
  {% if PADDING == "zeros" %}
  return select(vec4u(OUTSIDE), vec4u(taps), vec4u(taps) < vec4u(size));
  {% elif PADDING == "border" %}
  return min(vec4u(max(taps, vec4i())), vec4u(size - 1u));
  {% else %}
  // The mirrors stand on the outer pixels' centres with align_corners, and else on their edges.
  let gap = 1u - u.align_corners;
  let period = max(2u * (size - u.align_corners), 1u);
  let phase = vec4u(select(taps, -taps - i32(gap), taps < vec4i())) % period;
  return min(phase, period - gap - phase);
  {% endif %}
}

fn taps_of(normalized: f32, size: u32) -> Taps {
  let scaled = rounded(rounded(normalized + 1.0) * f32(size - u.align_corners));
  let exact = rounded(scaled - f32(1u - u.align_corners)) * 0.5;
  let source = select(with_sign_of(u.farthest, exact), exact, is_within(exact, u.farthest));
  {% if TAPS == 1 %}
  return Taps(padded(vec4i(i32(round(source))), size), vec4f(1.0));
  {% else %}
  let below = floor(source);
  let t = rounded(source - below);
  let s = 1.0 - t;
  {% if TAPS == 2 %}
  return Taps(padded(i32(below) + vec4i(0, 1, 0, 0), size), vec4f(s, t, 0.0, 0.0));
  {% else %}
  // Keys's cubic, with a = -0.75.
  let weights = vec4f(-0.75 * t * s * s, (1.25 * t - 2.25) * t * t + 1.0, (1.25 * s - 2.25) * s * s + 1.0, -0.75 * s * t * t);
  return Taps(padded(i32(below) + vec4i(-1, 0, 1, 2), size), weights);
  {% endif %}
  {% endif %}
}

{# The loop over the taps of axis `a`, and inside it those of the later axes. #}
{% macro visit(a) %}
for (var k = 0u; k < {{ TAPS }}u; k++) {
  let at{{ a + 1 }} = at{{ a }} + taps{{ a }}.places[k] * u.stride{{ a }};
  let weight{{ a + 1 }} = weight{{ a }} * taps{{ a }}.weights[k];
  let inside{{ a + 1 }} = inside{{ a }} & (taps{{ a }}.places[k] != OUTSIDE);
  {% if a + 1 < AXES %}
  {{ visit(a + 1) }}
  {% else %}
  total += weight{{ AXES }} * select(0.0, load_x(at{{ AXES }}), inside{{ AXES }});
  {% endif %}
}
{% endmacro %}

fn kernel(group: u32, local: u32) {
  let thread = group * THREADS + local;
  let point = thread % u.points;
  let batch = thread / u.points / u.shares;
  if (batch >= u.batches) { return; }
  // The grid lists the last axis first.
  {% for a in range(AXES) %}
  let taps{{ a }} = taps_of(load_grid((batch * u.points + point) * {{ AXES }}u + {{ AXES - 1 - a }}u), u.size{{ a }});
  {% endfor %}
  let first = thread / u.points % u.shares * u.share;
  for (var channel = first; channel < min(first + u.share, u.channels); channel++) {
    let plane = batch * u.channels + channel;
    let at0 = plane * u.image;
    let weight0 = 1.0;
    let inside0 = true;
    var total = 0.0;
    {{ visit(0) }}
    store_y(plane * u.points + point, total);
  }
}
