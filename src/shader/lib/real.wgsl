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

// Shader compilers may reassociate, contract and cancel float arithmetic, and so lose the rounding
// of (x + c) - c. They cannot see through this, because `zero` is a uniform.
fn opaque(a: f32, zero: u32) -> f32 { return flip_sign(a, zero); }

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

// WGSL's own quotients and roots may be a few units in the last place off, and its fma may round
// twice. So an estimate is corrected by its remainder, in wrapping integers, and both are rounded
// to nearest. Neither can be a tie.

// The 24 digits of a normal number.
fn significand(a: f32) -> u32 { return (bitcast<u32>(a) & 0x7fffffu) | 0x800000u; }

// top / bottom * 2^23, for a bottom of 24 digits and a quotient in [1, 2).
fn divide_digits(top: u32, bottom: u32) -> u32 {
  let inverse = 1.0 / f32(bottom);
  let rough = u32(f32(top) * inverse * 0x1p23f);
  let below = rough + u32(i32(floor(f32(i32((top << 23u) - rough * bottom)) * inverse)));
  return below + u32(i32((top << 23u) - below * bottom) > i32(bottom / 2u));
}

fn real_divide(a: f32, b: f32) -> f32 {
  let sign = sign_bit(a) ^ sign_bit(b);
  // One less than the quotient's exponent field, since its leading digit will land there.
  let field = (i32(magnitude_bits(a) - magnitude_bits(b)) >> 23u) + 126;
  if (is_normal(a) && is_normal(b) && u32(field) < 254u) {
    let top = significand(a) << u32(significand(a) < significand(b));
    return real_from(sign | ((u32(field) << 23u) + divide_digits(top, significand(b))));
  }
  let undefined = !are_ordered(a, b) || (is_tiny(a) && is_tiny(b)) || (is_infinite(a) && is_infinite(b));
  let overflows = is_infinite(a) || is_tiny(b) || field >= 254;
  // What is left is subnormal, or comes from a subnormal. Division by more than 2^126 is left open.
  let small = select(0u, magnitude_bits(a / b), is_within(b, 0x1p126f));
  return select(real_from(sign | select(small, INFINITY_BITS, overflows)), not_a_number(), undefined);
}

// sqrt(digits * 2^23), for digits in [2^23, 2^25).
fn root_of_digits(digits: u32) -> u32 {
  let square = f32(digits) * 0x1p23f;
  let inverse = inverseSqrt(square);
  let rough = u32(square * inverse);
  let below = rough + u32(i32(floor(f32(i32((digits << 23u) - rough * rough)) * 0.5 * inverse)));
  return below + u32(i32((digits << 23u) - below * below) > i32(below));
}

fn real_sqrt(a: f32) -> f32 {
  let field = (magnitude_bits(a) >> 23u) + 125u;
  let root = real_from(((field / 2u) << 23u) + root_of_digits(significand(a) << (field % 2u)));
  let result = select(select(a, with_sign_of(0.0, a), is_tiny(a)), root, is_normal(a));
  return select(result, not_a_number(), real_less(a, 0.0));
}

// Exact, with the sign of a: long division of the significands, eight bits a step.
fn real_remainder(a: f32, b: f32) -> f32 {
  if (!is_finite(a) || is_nan(b) || is_tiny(b)) { return not_a_number(); }
  let bits = vec2u(magnitude_bits(a), magnitude_bits(b));
  if (bits.x < bits.y) { return a; }
  let exponents = bits >> vec2u(23u);
  let digits = vec2u(significand(a), significand(b));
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
