// Conversions in integer arithmetic, since WGSL's own may round either way and know no 64 bits.
// A float format is given by the bits of its fraction and of its exponent.

// magnitude * 2^exponent. An infinity is a very large exponent.
struct Exact { negative: bool, nan: bool, magnitude: vec2u, exponent: i32 }

fn exact_whole(a: vec2u, has_sign: bool) -> Exact {
  return Exact(whole_negative(a, has_sign), false, whole_abs(a, has_sign), 0);
}

fn exact_float(bits: vec2u, fraction_bits: u32, exponent_bits: u32) -> Exact {
  let most = (1u << exponent_bits) - 1u;
  let head = whole_right(bits, fraction_bits, false).x;
  let field = head & most;
  let unit = whole_left(ONE, fraction_bits);
  let fraction = bits & whole_subtract(unit, ONE);
  return Exact(head > most, field == most && any(fraction != ZERO), fraction | select(unit, ZERO, field == 0u),
               select(i32(max(field, 1u)) - i32(most / 2u + fraction_bits), 10000, field == most));
}

fn exact_real(a: f32) -> Exact { return exact_float(vec2u(bitcast<u32>(a), 0u), 23u, 8u); }

fn bit_length(a: vec2u) -> i32 { return 64 - i32(select(countLeadingZeros(a.y), 32u + countLeadingZeros(a.x), a.y == 0u)); }

// a * 2^count, rounded toward zero.
fn shifted(a: vec2u, count: i32) -> vec2u { return select(whole_right(a, u32(-count), false), whole_left(a, u32(count)), count >= 0); }

// Rounds to nearest, ties to even.
fn float_bits(x: Exact, fraction_bits: u32, exponent_bits: u32) -> vec2u {
  let most = i32(1u << exponent_bits) - 1;
  let field = max(bit_length(x.magnitude) - 1 + x.exponent + most / 2, 1);
  let count = x.exponent - (field - most / 2 - i32(fraction_bits));
  let kept = shifted(x.magnitude, count);
  let lost = select(ZERO, shifted(x.magnitude, 64 + count), count < 0);
  let up = less64(vec2u(0u, SIGN_BIT), lost | (kept & ONE));
  // The leading bit of the significand, and any carry out of it, land in the exponent's field.
  var bits = add64(add64(whole_left(vec2u(u32(field - 1), 0u), fraction_bits), kept), whole_truth(up));
  bits = select(bits, whole_left(vec2u(u32(most), 0u), fraction_bits), field >= most);
  bits = select(bits, ZERO, all(x.magnitude == ZERO));
  return bits | whole_left(whole_truth(x.nan), fraction_bits - 1u) |
         whole_left(whole_truth(x.negative), fraction_bits + exponent_bits);
}

fn to_float32(x: Exact) -> f32 { return bitcast<f32>(float_bits(x, 23u, 8u).x); }
fn to_float16(x: Exact) -> f32 { return unpack2x16float(float_bits(x, 10u, 5u).x).x; }
fn to_float64(x: Exact) -> vec2u { return float_bits(x, 52u, 11u); }
fn to_bfloat16(x: Exact) -> vec2u { return float_bits(exact_real(to_float32(x)), 7u, 8u); }
fn to_bool(x: Exact) -> vec2u { return whole_truth(any(x.magnitude != ZERO)); }

// Rounds toward zero and saturates. NaN becomes 0.
fn to_whole(x: Exact, bits: u32, has_sign: bool) -> vec2u {
  let room = bits - u32(has_sign);
  let largest = whole_subtract(whole_left(ONE, room), ONE);
  let fits = all(x.magnitude == ZERO) || bit_length(x.magnitude) + x.exponent <= i32(room);
  let result = select(select(largest, ~largest, x.negative), whole_negate_if(shifted(x.magnitude, x.exponent), x.negative), fits);
  return select(result, ZERO, x.nan || (x.negative && !has_sign));
}

// The common case of to_float16, in a tenth of the steps.
fn round_to_half(a: f32) -> f32 {
  let bits = bitcast<u32>(a);
  let normal = real_from((bits + 0xfffu + ((bits >> 13u) & 1u)) & ~0x1fffu);
  let rounded = select(normal, round(a * 0x1p24f) * 0x1p-24f, is_within(a, 0x1p-14f));
  return with_sign_of(select(keep_nan(a, infinity()), rounded, is_within(a, 65520.0)), a);
}

// Likewise for to_bfloat16. A NaN stays one, whatever bits it loses.
fn round_to_bfloat16(a: f32) -> vec2u {
  let bits = bitcast<u32>(a);
  return vec2u(select(bits + 0x7fffu + ((bits >> 16u) & 1u), bits | 0x400000u, is_nan(a)) >> 16u, 0u);
}
