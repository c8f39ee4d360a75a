// Each output is one row of theta times its point. The last axis of the place says which row.
{% include "shader/lib/remap.wgsl" %}
{% set RANK = AXES - 1 %}

// From -1 to 1.
fn normalized(at: vec4u, size: u32) -> vec4f {
  return vec4f(vec4i(2u * at + 1u - size)) / f32(max(size - u.align_corners, 1u));
}

fn vec4_at(place: Place) -> vec4f {
  let row = place.start + place.at[{{ RANK }}] * u.stride0;
  var total = gather(row + {{ RANK }}u);
  {% for a in range(RANK) %}
  total += gather(row + {{ RANK - 1 - a }}u) * normalized(place.at[{{ a }}], u.to{{ a }});
  {% endfor %}
  return total;
}
