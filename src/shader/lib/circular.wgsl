// Trigonometry for arguments of any size. WGSL's own is loose, and open outside [-pi, pi].
const HALF_PI = 1.57079633;

struct Angle { quarter_turns: u32, rest: f32 }

// For |a|. The bits of 2 / pi that matter at its exponent are multiplied by its significand in
// integers, so nothing cancels, however large it is.
fn reduce_angle(a: f32) -> Angle {
  if (is_within(a, 0.785)) { return Angle(0u, real_abs(a)); }
  if (!is_finite(a)) { return Angle(0u, not_a_number()); }
  var digits = array(0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);
  let first = (magnitude_bits(a) >> 23u) - 120u;
  let k = first / 32u;
  let window = (vec3u(digits[k], digits[k + 1u], digits[k + 2u]) << vec3u(first % 32u)) |
               ((vec3u(digits[k + 1u], digits[k + 2u], digits[k + 3u]) >> vec3u(1u)) >> vec3u(31u - first % 32u));
  let m = vec2u(significand(a), 0u);
  // Quarter turns modulo 4, with 62 bits after the point.
  let turns = add64(multiply64(m, window.yx), vec2u(multiply64(m, vec2u(window.z, 0u)).y, 0u));
  let nearest = (turns.y + 0x20000000u) >> 30u;
  let fraction = turns - vec2u(0u, nearest << 30u);
  let size = vec2f(whole_abs(fraction, true));
  return Angle(nearest, flip_sign(fma(size.x, 0x1p-32f, size.y) * (HALF_PI * 0x1p-30f), fraction.y & SIGN_BIT));
}

// The sine of the angle, `more` quarter turns on.
fn sine_at(angle: Angle, more: u32) -> f32 {
  let turns = angle.quarter_turns + more;
  let q = angle.rest * angle.rest;
  var sine = 1.0;
  var cosine = 1.0;
  {% for i in range(5) %}
  {% set n = 10 - 2 * i %}
  sine = fma(sine, q * (-1.0 / {{ n * (n + 1) }}.0), 1.0);
  cosine = fma(cosine, q * (-1.0 / {{ n * (n - 1) }}.0), 1.0);
  {% endfor %}
  return flip_sign(select(angle.rest * sine, cosine, turns % 2u == 1u), (turns / 2u) << 31u);
}

fn real_sin(a: f32) -> f32 { return flip_sign(sine_at(reduce_angle(a), 0u), sign_bit(a)); }
fn real_cos(a: f32) -> f32 { return sine_at(reduce_angle(a), 1u); }

fn real_tan(a: f32) -> f32 {
  let angle = reduce_angle(a);
  return flip_sign(real_divide(sine_at(angle, 0u), sine_at(angle, 1u)), sign_bit(a));
}

// Measured from the nearest of 0, pi / 4 and pi / 2.
fn real_atan(a: f32) -> f32 {
  let x = real_from(min(magnitude_bits(a), bitcast<u32>(0x1p30f)));
  let start = select(select(vec3f(HALF_PI, -1.0, x), vec3f(0.5 * HALF_PI, x - 1.0, x + 1.0), x < 2.414),
                     vec3f(0.0, x, 1.0), x < 0.414);
  let s = start.y / start.z;
  return keep_nan(a, with_sign_of(fma(s, arc_series(-s * s), start.x), a));
}

fn real_asin(a: f32) -> f32 { return real_atan(real_divide(a, real_sqrt((1.0 - a) * (1.0 + a)))); }
fn real_acos(a: f32) -> f32 { return 2.0 * real_atan(real_divide(real_sqrt(1.0 - a), real_sqrt(1.0 + a))); }
