// Each draw looks for its class among the running totals of its row's chances.
{% include "random/threefry.wgsl" %}

fn result(i: u32, drawn: f32) -> Element_y {
  let first = min(i, u.y_last) / u.samples * u.classes;
  let last = first + u.classes - 1u;
  let goal = drawn * load_totals(last);
  var low = first;
  var high = last;
  while (low < high) {
    let middle = (low + high) / 2u;
    if (load_totals(middle) > goal) { high = middle; } else { low = middle + 1u; }
  }
  // A total may rise by a rounding at a class that has no chance.
  while (low > first && load_chances(low) == 0.0) { low--; }
  return {% if WIDE %}vec2u(low - first, 0u){% else %}i32(low - first){% endif %};
}

fn results(i: u32, drawn: vec4f) -> Vec4_y {
  return Vec4_y(result(i, drawn.x), result(i + 1u, drawn.y), result(i + 2u, drawn.z), result(i + 3u, drawn.w));
}
