// 64-bit integers, which WGSL lacks, as vec2u(low, high). Arithmetic wraps.

fn add64(a: vec2u, b: vec2u) -> vec2u {
  let sum = a + b;
  return vec2u(sum.x, sum.y + u32(sum.x < a.x));
}

fn negate64(a: vec2u) -> vec2u { return add64(~a, vec2u(1u, 0u)); }

fn is_negative64(a: vec2u) -> bool { return a.y >= 0x80000000u; }

fn abs64(a: vec2u) -> vec2u { return select(a, negate64(a), is_negative64(a)); }

// Unsigned.
fn less64(a: vec2u, b: vec2u) -> bool { return select(a.y < b.y, a.x < b.x, a.y == b.y); }

fn multiply64(a: vec2u, b: vec2u) -> vec2u {
  // The high word of a.x * b.x, from their halves.
  let p = vec2u(a.x & 0xffffu, a.x >> 16u).xyxy * vec2u(b.x & 0xffffu, b.x >> 16u).xxyy;
  let middle = p.y + (p.x >> 16u);
  let high = p.w + (middle >> 16u) + ((p.z + (middle & 0xffffu)) >> 16u);
  return vec2u(a.x * b.x, high + a.x * b.y + a.y * b.x);
}

// Unsigned, by a divisor from 1 to 2^31: long division of the low word, a bit at a time.
fn divide64_by_word(a: vec2u, divisor: u32) -> vec2u {
  var quotient = vec2u(0u, a.y / divisor);
  var rest = a.y % divisor;
  for (var bit = 0x80000000u; bit > 0u; bit >>= 1u) {
    rest = 2u * rest + u32((a.x & bit) != 0u);
    if (rest >= divisor) {
      rest -= divisor;
      quotient.x |= bit;
    }
  }
  return quotient;
}

// Unsigned, rounded down.
fn sqrt64(a: vec2u) -> vec2u {
  var root = vec2u(0u);
  for (var bit = 0x80000000u; bit > 0u; bit >>= 1u) {
    let trial = vec2u(root.x | bit, 0u);
    if (!less64(a, multiply64(trial, trial))) { root = trial; }
  }
  return root;
}
