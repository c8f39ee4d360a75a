// Reads the blocks of each matrix of weights, whose number ends the names of its tensors and functions.
// The codes are bound as words, each of which holds VEC4S_IN_WORD times four.
{% set VEC4S_IN_WORD = 8 // BITS %}
{% set MASK = 3 if BITS == 2 else 15 if BITS == 4 else 255 %}

// An infinite scale or zero point counts as NaN, so that no result depends on the order of sums.
fn finite_or_nan(a: f32) -> f32 {
  let bits = bitcast<u32>(a);
  return bitcast<f32>(bits | u32((bits & 0x7fffffffu) == 0x7f800000u));
}

{% for w in range(WEIGHTS) %}
// From word_scales{{ w }}(i), so that the load can start early.
fn scale_from{{ w }}(word: u32, i: u32) -> f32 { return finite_or_nan(from_word_scales{{ w }}(word, i)); }

fn zero_point_of{{ w }}(row: u32, block: u32) -> f32 {
  {% if not ZERO_POINTS %}
  return {{ (MASK + 1) // 2 }}.0;
  {% elif PACKED %}
  let byte = load_zero_points{{ w }}(row * u.zero_points_in_row + block / {{ 8 // BITS }}u);
  return f32((byte >> ((block * {{ BITS }}u) & 7u)) & {{ MASK }}u);
  {% else %}
  return finite_or_nan(load_zero_points{{ w }}(row * u.blocks + block));
  {% endif %}
}
{% endfor %}

// The word's four codes from 4 * `index` on, less the zero point.
fn unscaled_weights(word: u32, index: u32, zero_point: f32) -> vec4f {
  {% if BITS == 8 %}
  let halves = vec2u(word, word >> 16u).xxyy;
  const SHIFTS = vec4u(0u, 8u, 0u, 8u);
  {% else %}
  let halves = vec4u(word >> ({{ 4 * BITS }}u * index));
  const SHIFTS = vec4u(0u, 1u, 2u, 3u) * {{ BITS }}u;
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
