// x has the place of each row's greatest element.
{% include "shader/lib/remap.wgsl" %}

fn vec4_at(place: Place) -> vec4f {
  let best = gather(place.start);
  return vec4f(vec4u({% for j in range(4) %}best[{{ j }}].x, {% endfor %}) == place.at[0]);
}
