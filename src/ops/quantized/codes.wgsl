// Reads the blocks of W. B is bound as words, each of which holds VEC4S_IN_WORD times four codes.
{% set VEC4S_IN_WORD = 8 // BITS %}
{% set MASK = 15 if BITS == 4 else 255 %}
{% include "shader/lib/real.wgsl" %}

// An infinite scale or zero point counts as NaN, so that no result depends on the order of sums.
fn finite_or_nan(a: f32) -> f32 { return real_from(bitcast<u32>(a) | u32(is_infinite(a))); }

// From word_scales(i), so that the load can start early.
fn scale_from(word: u32, i: u32) -> f32 { return finite_or_nan(from_word_scales(word, i)); }

fn zero_point_of(row: u32, block: u32) -> f32 {
  {% if not ZERO_POINTS %}
  return {{ (MASK + 1) // 2 }}.0;
  {% elif PACKED %}
  let byte = load_zero_points(row * u.zero_points_in_row + block / {{ 8 // BITS }}u);
  return f32((byte >> ((block * {{ BITS }}u) & 7u)) & {{ MASK }}u);
  {% else %}
  return finite_or_nan(load_zero_points(row * u.blocks + block));
  {% endif %}
}

// The word's four codes from 4 * `index` on, less the zero point.
fn unscaled_weights(word: u32, index: u32, zero_point: f32) -> vec4f {
  {% if BITS == 4 %}
  let halves = vec4u(word >> (16u * index));
  const SHIFTS = vec4u(0u, 4u, 8u, 12u);
  {% else %}
  let halves = vec2u(word, word >> 16u).xxyy;
  const SHIFTS = vec4u(0u, 8u, 0u, 8u);
  {% endif %}
  {% if ZERO_POINTS and not PACKED %}
  return vec4f((halves >> SHIFTS) & vec4u({{ MASK }}u)) - zero_point;
  {% else %}
  // Converting an integer is slow. Left where it is, under the exponent that makes its lowest bit
  // worth 1, a code is a float already, plus a power of two that leaves with the zero point.
  // Masking and merging are one instruction if only one operand is a constant: hence the uniform.
  let exponents = (vec4u(u.unit_exponent) - SHIFTS) << vec4u(23u);
  let powers = vec4f(vec4u(0x800000u) >> SHIFTS);
  return bitcast<vec4f>((halves & (vec4u({{ MASK }}u) << SHIFTS)) | exponents) - (powers + zero_point);
  {% endif %}
}
