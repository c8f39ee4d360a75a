{% include "shader/lib/functions.wgsl" %}

// e^(sign * 2 pi i * part / whole). Whole quarter turns are taken out in integers, so they are exact.
fn root(part: u32, whole: u32) -> vec2f {
  let quarters = (4u * part + whole / 2u) / whole;
  let angle = Angle(quarters, f32(bitcast<i32>(4u * part - quarters * whole)) / f32(whole) * HALF_PI);
  return vec2f(sine_at(angle, 1u), u.sign * sine_at(angle, 0u));
}

fn times(a: vec2f, b: vec2f) -> vec2f { return a.x * b + a.y * vec2f(-b.y, b.x); }
fn conjugate(a: vec2f) -> vec2f { return vec2f(a.x, -a.y); }
