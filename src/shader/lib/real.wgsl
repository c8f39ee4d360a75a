// Float32 arithmetic that means the same on every device. WGSL may assume that no value is NaN or
// infinite, and leaves results outside a builtin's domain open, so those are told by their bits.
const SIGN_BIT = 0x80000000u;
const INFINITY_BITS = 0x7f800000u;

// Through a function, because a constant that is not finite does not compile.
fn real_from(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn infinity() -> f32 { return real_from(INFINITY_BITS); }
fn not_a_number() -> f32 { return real_from(0x7fc00000u); }

fn magnitude_bits(a: f32) -> u32 { return bitcast<u32>(a) & ~SIGN_BIT; }
fn sign_bit(a: f32) -> u32 { return bitcast<u32>(a) & SIGN_BIT; }
fn flip_sign(a: f32, bit: u32) -> f32 { return real_from(bitcast<u32>(a) ^ bit); }
fn real_abs(a: f32) -> f32 { return real_from(magnitude_bits(a)); }
fn with_sign_of(a: f32, b: f32) -> f32 { return real_from(magnitude_bits(a) | sign_bit(b)); }

fn is_nan(a: f32) -> bool { return magnitude_bits(a) > INFINITY_BITS; }
fn is_infinite(a: f32) -> bool { return magnitude_bits(a) == INFINITY_BITS; }
fn is_finite(a: f32) -> bool { return magnitude_bits(a) < INFINITY_BITS; }
// Zero, or a subnormal that the device may take for zero.
fn is_tiny(a: f32) -> bool { return magnitude_bits(a) < 0x800000u; }
fn is_normal(a: f32) -> bool { return magnitude_bits(a) - 0x800000u < 0x7f000000u; }
// Whether |a| < limit, which a NaN is not.
fn is_within(a: f32, limit: f32) -> bool { return magnitude_bits(a) < bitcast<u32>(limit); }
fn keep_nan(a: f32, result: f32) -> f32 { return select(result, a, is_nan(a)); }

// Integers in the order of the numbers, with both zeros at 0.
fn rank_of(a: f32) -> i32 { return select(i32(magnitude_bits(a)), -i32(magnitude_bits(a)), sign_bit(a) != 0u); }
fn are_ordered(a: f32, b: f32) -> bool { return max(magnitude_bits(a), magnitude_bits(b)) <= INFINITY_BITS; }
fn real_less(a: f32, b: f32) -> bool { return are_ordered(a, b) && rank_of(a) < rank_of(b); }
fn real_at_most(a: f32, b: f32) -> bool { return are_ordered(a, b) && rank_of(a) <= rank_of(b); }
fn real_equal(a: f32, b: f32) -> bool { return !is_nan(a) && rank_of(a) == rank_of(b); }
fn real_max(a: f32, b: f32) -> f32 { return select(b, a, is_nan(a) || real_less(b, a)); }
fn real_min(a: f32, b: f32) -> f32 { return select(b, a, is_nan(a) || real_less(a, b)); }

// Large values are whole already, and zero keeps its sign.
fn rounded_like(a: f32, whole: f32) -> f32 { return select(a, with_sign_of(whole, a), is_within(a, 0x1p23f)); }

// a * 2^n, for n within 250 of zero.
fn times_power_of_two(a: f32, n: i32) -> f32 {
  let first = bitcast<i32>(a * real_from(u32(n / 2 + 127) << 23u));
  // The second half goes on the exponent itself, so that no compiler multiplies the two first.
  let exponent = ((first >> 23u) & 0xff) + n - n / 2;
  let scaled = bitcast<f32>(first + ((n - n / 2) << 23u));
  let beyond = with_sign_of(select(0.0, infinity(), exponent > 0), a);
  return select(select(beyond, scaled, exponent > 0 && exponent < 255), 0.0, is_tiny(a));
}

// A device's own division is approximate. One Newton step makes 6 / 3 come out as exactly 2.
fn real_divide(a: f32, b: f32) -> f32 {
  let shrink = select(0.25, 1.0, is_within(b, 0x1p126f));
  let top = a * shrink;
  let bottom = b * shrink;
  let rough = top / bottom;
  let fine = fma(fma(-rough, bottom, top), 1.0 / bottom, rough);
  let overflows = is_infinite(a) || is_tiny(b);
  let undefined = !are_ordered(a, b) || (is_tiny(a) && is_tiny(b)) || (is_infinite(a) && is_infinite(b));
  let limit = real_from(select(0u, INFINITY_BITS, overflows) | (sign_bit(a) ^ sign_bit(b)));
  return select(select(limit, not_a_number(), undefined), select(rough, fine, is_normal(fine)),
                is_finite(a) && is_normal(b));
}

fn real_sqrt(a: f32) -> f32 {
  let rough = sqrt(a);
  let fine = fma(fma(-rough, rough, a), 0.5 / rough, rough);
  let root = select(select(a, with_sign_of(0.0, a), is_tiny(a)), select(rough, fine, is_normal(fine)), is_normal(a));
  return select(root, not_a_number(), real_less(a, 0.0));
}

// Exact, with the sign of a: long division of the significands, eight bits a step.
fn real_remainder(a: f32, b: f32) -> f32 {
  if (!is_finite(a) || is_nan(b) || is_tiny(b)) { return not_a_number(); }
  let bits = vec2u(magnitude_bits(a), magnitude_bits(b));
  if (bits.x < bits.y) { return a; }
  let exponents = bits >> vec2u(23u);
  let digits = (bits & vec2u(0x7fffffu)) | vec2u(0x800000u);
  var rest = digits.x % digits.y;
  for (var left = exponents.x - exponents.y; left > 0u; left -= min(left, 8u)) {
    rest = (rest << min(left, 8u)) % digits.y;
  }
  return with_sign_of(times_power_of_two(f32(rest), i32(exponents.y) - 150), a);
}

// With the sign of b.
fn real_modulo(a: f32, b: f32) -> f32 {
  let rest = real_remainder(a, b);
  return with_sign_of(select(rest, rest + b, magnitude_bits(rest) != 0u && sign_bit(rest) != sign_bit(b)), b);
}
