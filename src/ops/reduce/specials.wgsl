// WGSL may assume that there is no NaN or infinity, so these are told and made on the bits.
const NAN = 0x7fc00000u;
const MINUS_INFINITY = 0xff800000u;

fn is_finite(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) < 0x7f800000u; }

fn log_of_any(x: f32) -> f32 {
  let bits = bitcast<u32>(x);
  var result = select(bits, bitcast<u32>(log(x)), is_finite(x));
  if (bits > 0x80000000u) { result = NAN; }
  if ((bits << 1u) == 0u) { result = MINUS_INFINITY; }
  return bitcast<f32>(result);
}
