{% include "random/threefry.wgsl" %}
{% if NORMAL %}
{% include "shader/lib/functions.wgsl" %}

// Box and Muller's transform.
fn normal_pair(drawn: vec2f) -> vec2f {
  let quarters = round(4.0 * drawn.y);
  let angle = Angle(u32(quarters), (4.0 * drawn.y - quarters) * HALF_PI);
  return real_sqrt(-2.0 * real_log(1.0 - drawn.x)) * vec2f(sine_at(angle, 1u), sine_at(angle, 0u));
}

fn results(i: u32, drawn: vec4f) -> vec4f {
  return u.mean + u.scale * vec4f(normal_pair(drawn.xy), normal_pair(drawn.zw));
}
{% else %}

// A rounding must not reach `high`.
fn results(i: u32, drawn: vec4f) -> vec4f {
  return clamp(u.low * (1.0 - drawn) + u.high * drawn, vec4f(u.low), vec4f(u.largest));
}
{% endif %}
