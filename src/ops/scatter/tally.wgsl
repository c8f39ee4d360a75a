// A tally holds what the float updates of one element reduce to. It is made of integers, so that
// atomics give the same bits in any order. An element without updates has a tally of zero.
{% include "shader/lib/real.wgsl" %}
{% if SUMS %}
{% include "shader/lib/int64.wgsl" %}

// Its words are the greatest key, the two halves of a sum in fixed point, and the count of a mean.
const WORDS = 4u;

fn key_of(update: f32) -> u32 { return magnitude_bits(update); }

// Most updates are of about one size. Those skip the search for a key: they share this one, which
// is 16 times the largest of a few samples, and have sums of their own after the tallies. The
// limit keeps those sums finite.
fn usual_key() -> u32 {
  var key = 0u;
  {% for i in range(8) %}
  key = max(key, key_of(load_updates(u.updates_last / 7u * {{ i }}u)));
  {% endfor %}
  return min(key, key_of(0x1p64f)) + (4u << 23u);
}
fn usual_sum_of(element: u32) -> u32 { return u.usual_sums + 2u * element; }

// Whether the unit of `key` keeps all its digits.
fn is_usual(update: f32, key: u32) -> bool { return (key >> 23u) - (key_of(update) >> 23u) <= u.guard_bits; }

// The unit is `guard_bits` below the last digit of the largest update. Beside an infinity, the two
// halves count the infinities of each sign.
fn fixed_point(update: f32, key: u32) -> vec2u {
  if (key >= INFINITY_BITS) { return vec2u(vec2u(bitcast<u32>(update)) == vec2u(0u, SIGN_BIT) + INFINITY_BITS); }
  let digits = select(significand(update), 0u, is_tiny(update));
  let below = (key >> 23u) - (magnitude_bits(update) >> 23u);
  var size = vec2u(digits >> min(below - u.guard_bits, 31u), 0u);
  if (below < u.guard_bits) { size = vec2u(digits << (u.guard_bits - below), digits >> (32u + below - u.guard_bits)); }
  return select(size, negate64(size), sign_bit(update) != 0u);
}

fn real_of(sum: vec2u, key: u32) -> f32 {
  if (key > INFINITY_BITS || (key == INFINITY_BITS && all(sum != vec2u()))) { return not_a_number(); }
  if (key == INFINITY_BITS) { return flip_sign(infinity(), select(0u, SIGN_BIT, sum.y != 0u)); }
  let size = vec2f(abs64(sum));
  let unit = i32(key >> 23u) - 150 - i32(u.guard_bits);
  return flip_sign(times_power_of_two(size.y * 0x1p32f + size.x, unit), sum.y & SIGN_BIT);
}
{% else %}

// Its one word is the greatest key. Keys are in the order of the updates, and a NaN's is the last.
const WORDS = 1u;
const REVERSAL = {{ "SIGN_BIT" if REDUCTION == "min" else "0u" }};

fn key_of(update: f32) -> u32 {
  let bits = bitcast<u32>(update) ^ REVERSAL;
  return select(select(bits | SIGN_BIT, ~bits, bits >= SIGN_BIT), ~0u, is_nan(update));
}

fn update_of(key: u32) -> f32 { return real_from(select(~key, key ^ SIGN_BIT, key >= SIGN_BIT) ^ REVERSAL); }
{% endif %}
