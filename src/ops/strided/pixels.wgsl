// DepthToSpace. Four outputs mostly share their channel and row, which are then found once.
{% include "shader/lib/remap.wgsl" %}

fn vec4_at(place: Place) -> Vec4_y {
  let row = place.at[1] / u.side;
  let column = place.at[2] / u.side;
  let within = (place.at[1] - row * u.side) * u.side + place.at[2] - column * u.side;
  let channel = place.at[0] * u.channel_step + within * u.within_step;
  return gather(place.start + channel * u.stride0 + row * u.stride1 + column);
}
