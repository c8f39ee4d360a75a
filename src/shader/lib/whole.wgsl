// Integers of every width, and bools, are computed as 64 bits. For narrow types the compiler drops
// the work on the high word.
{% include "shader/lib/int64.wgsl" %}
const ZERO = vec2u();
const ONE = vec2u(1u, 0u);

fn whole_of(value: i32) -> vec2u { return bitcast<vec2u>(vec2i(value, value >> 31u)); }
fn whole_truth(value: bool) -> vec2u { return vec2u(u32(value), 0u); }

// What a type of at most 32 bits keeps of a result.
fn whole_wrap(a: vec2u, bits: u32, has_sign: bool) -> vec2u {
  let top = a.x << (32u - bits);
  return select(vec2u(top >> (32u - bits), 0u), whole_of(bitcast<i32>(top) >> (32u - bits)), has_sign);
}

fn whole_negative(a: vec2u, has_sign: bool) -> bool { return has_sign && is_negative64(a); }

fn whole_less(a: vec2u, b: vec2u, has_sign: bool) -> bool {
  let flip = vec2u(0u, u32(has_sign) << 31u);
  return less64(a ^ flip, b ^ flip);
}

fn whole_subtract(a: vec2u, b: vec2u) -> vec2u { return add64(a, negate64(b)); }
fn whole_negate_if(a: vec2u, condition: bool) -> vec2u { return select(a, negate64(a), condition); }
fn whole_abs(a: vec2u, has_sign: bool) -> vec2u { return whole_negate_if(a, whole_negative(a, has_sign)); }

// WGSL's shifts count modulo 32. These take any count.
fn whole_left(a: vec2u, count: u32) -> vec2u {
  let n = count % 32u;
  let near = vec2u(a.x << n, (a.y << n) | ((a.x >> 1u) >> (31u - n)));
  return select(select(ZERO, vec2u(0u, near.x), count < 64u), near, count < 32u);
}

fn whole_right(a: vec2u, count: u32, has_sign: bool) -> vec2u {
  let n = count % 32u;
  let fill = select(ZERO, ~ZERO, whole_negative(a, has_sign));
  let b = a ^ fill;
  let near = vec2u((b.x >> n) | ((b.y << 1u) << (31u - n)), b.y >> n);
  return select(select(ZERO, vec2u(near.y, 0u), count < 64u), near, count < 32u) ^ fill;
}

fn shift_count(a: vec2u) -> u32 { return select(64u, a.x, a.y == 0u); }

struct Division { quotient: vec2u, remainder: vec2u }

// Rounds toward zero. Dividing by zero gives zeros.
fn whole_divide(a: vec2u, b: vec2u, has_sign: bool) -> Division {
  let divisor = whole_abs(b, has_sign);
  var quotient = whole_abs(a, has_sign);
  var remainder = ZERO;
  if (all(b == ZERO)) {
    quotient = ZERO;
  } else if ((quotient.y | divisor.y) == 0u) {
    remainder.x = quotient.x % divisor.x;
    quotient.x /= divisor.x;
  } else {
    // The dividend leaves `quotient` at the top, as the quotient enters at the bottom.
    for (var bit = 0u; bit < 64u; bit++) {
      remainder = whole_left(remainder, 1u) | vec2u(quotient.y >> 31u, 0u);
      let fits = !less64(remainder, divisor);
      remainder = select(remainder, whole_subtract(remainder, divisor), fits);
      quotient = whole_left(quotient, 1u) | whole_truth(fits);
    }
  }
  return Division(whole_negate_if(quotient, whole_negative(a ^ b, has_sign)),
                  whole_negate_if(remainder, whole_negative(a, has_sign)));
}

// With the sign of b.
fn whole_modulo(a: vec2u, b: vec2u, has_sign: bool) -> vec2u {
  let rest = whole_divide(a, b, has_sign).remainder;
  return select(rest, add64(rest, b), any(rest != ZERO) && whole_negative(rest ^ b, has_sign));
}

// A negative power is a fraction, which rounds to zero, unless the base is 1 or -1.
fn whole_power(base: vec2u, exponent: vec2u) -> vec2u {
  var result = ONE;
  var square = base;
  for (var rest = exponent; any(rest != ZERO); rest = whole_right(rest, 1u, false)) {
    result = select(result, multiply64(result, square), rest.x % 2u == 1u);
    square = multiply64(square, square);
  }
  return select(result, ZERO, whole_negative(exponent, true) && any(whole_abs(base, true) != ONE));
}
