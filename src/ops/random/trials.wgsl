// Ones and zeros: Bernoulli's result, or Dropout's mask.
{% include "random/threefry.wgsl" %}
{% include "shader/lib/real.wgsl" %}

fn result(i: u32, drawn: f32) -> Element_y {
  let hit = {% if GIVEN %}real_less(drawn, load_chances(i)){% else %}drawn >= u.ratio{% endif %};
  return select(vec2u(), vec2u(u.one0, u.one1), hit){% if not WIDE %}.x{% endif %};
}

fn results(i: u32, drawn: vec4f) -> Vec4_y {
  return Vec4_y(result(i, drawn.x), result(i + 1u, drawn.y), result(i + 2u, drawn.z), result(i + 3u, drawn.w));
}
