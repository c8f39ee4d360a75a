// A thread lists the taps of one output coordinate.
{% include "shader/lib/real.wgsl" %}
{% include "resize/table.wgsl" %}

struct Axis { begin: u32, shift: f32, factor: f32, span: f32, divisor: f32, offset: f32, last: f32, threshold: f32 }

fn axis_of(coordinate: u32) -> Axis {
  var axis = Axis();
  {% for a in range(AXES) %}
  if (coordinate >= u.begin{{ a }}) {
    axis = Axis(u.begin{{ a }}, u.shift{{ a }}, u.factor{{ a }}, u.span{{ a }}, u.divisor{{ a }}, u.offset{{ a }}, u.last{{ a }}, u.threshold{{ a }});
  }
  {% endfor %}
  return axis;
}

fn rounded(a: f32) -> f32 { return opaque(a, u.zero); }

fn source_of(output: f32, axis: Axis) -> f32 {
  let scaled = rounded(rounded(rounded(output + axis.shift) * axis.factor) * axis.span);
  return rounded(real_divide(scaled, axis.divisor) + axis.offset);
}

fn place_of(tap: f32, axis: Axis) -> u32 { return u32(clamp(tap, 0.0, axis.last)); }

// Of the input `step` after the one at or below the source.
fn weight_of(step: f32, below: f32, fraction: f32, axis: Axis) -> f32 {
  let d = abs(step - fraction) * u.stretch;
  let a = u.cubic_a;
  let cubic = select(a * (d - 1.0) * (d - 2.0) * (d - 2.0), ((a + 2.0) * d - (a + 3.0)) * d * d + 1.0, d <= 1.0);
  let weight = select(max(1.0 - d, 0.0), select(0.0, cubic, d < 2.0), u.cubic != 0u);
  return select(weight, 0.0, u.excludes_outside != 0u && (below + step < 0.0 || below + step > axis.last));
}

fn kernel(group: u32, local: u32) {
  let coordinate = group * THREADS + local;
  if (coordinate >= u.coordinates) { return; }
  let axis = axis_of(coordinate);
  let source = source_of(f32(coordinate - axis.begin), axis);
  let outside = select(0u, OUTSIDE, u.crops != 0u && (source < 0.0 || source > axis.last));
  let below = floor(source);
  let fraction = rounded(source - below);
  {% if NEAREST %}
  store4_taps(entry_of(coordinate, 0u), vec4u(place_of(below + f32(fraction > axis.threshold), axis) | outside));
  {% else %}
  let first = 1.0 - f32(u.pairs);
  var total = 0.0;
  for (var tap = 0u; tap < 2u * u.pairs * u.normalizes; tap++) {
    total += weight_of(first + f32(tap), below, fraction, axis);
  }
  for (var pair = 0u; pair < u.pairs; pair++) {
    let step = first + f32(2u * pair);
    var weights = vec2f(weight_of(step, below, fraction, axis), weight_of(step + 1.0, below, fraction, axis));
    if (total != 0.0) { weights /= total; }
    let places = vec2u(place_of(below + step, axis) | outside, place_of(below + step + 1.0, axis));
    store4_taps(entry_of(coordinate, pair), vec4u(places, bitcast<vec2u>(weights)));
  }
  {% endif %}
}
