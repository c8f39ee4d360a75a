// What a logarithm gives where WGSL leaves it open.
{% include "shader/lib/real.wgsl" %}
const NAN = 0x7fc00000u;
const MINUS_INFINITY = 0xff800000u;

fn log_of_any(x: f32) -> f32 {
  let bits = bitcast<u32>(x);
  var result = select(bits, bitcast<u32>(log(x)), is_finite(x));
  if (bits > 0x80000000u) { result = NAN; }
  if ((bits << 1u) == 0u) { result = MINUS_INFINITY; }
  return bitcast<f32>(result);
}
