{% include "random/threefry.wgsl" %}

fn results(i: u32, drawn: vec4f) -> vec4f {
  return load4_x(i) * select(vec4f(), vec4f(u.scale), drawn >= vec4f(u.ratio));
}
