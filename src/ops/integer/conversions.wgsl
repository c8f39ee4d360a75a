// Between floats and integers, with one result on every device. The includer has real.wgsl.

// Both parts are exact, so only their sum rounds.
fn to_real(whole: vec4i) -> vec4f { return vec4f(whole & vec4i(~0xff)) + vec4f(whole & vec4i(0xff)); }

// Rounds to nearest, ties to even, and saturates. NaN becomes `lowest`.
fn quantized(value: f32, zero_point: i32, lowest: i32, highest: i32) -> i32 {
  let bounded = select(with_sign_of(0x1p20f, value), value, is_within(value, 0x1p20f));
  return select(clamp(i32(round(bounded)) + zero_point, lowest, highest), lowest, is_nan(value));
}
