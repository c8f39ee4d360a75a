// x holds the indices, and the one axis that is remapped holds the classes.
{% include "shader/lib/remap.wgsl" %}

// A negative index counts from the end. One that is out of range names no class.
fn class_of(index: Element_x) -> u32 {
  {% if FLOAT %}
  let low = bitcast<u32>(i32(index));
  let negative = i32(index) < 0;
  let fits = (bitcast<u32>(index) & 0x7fffffffu) < bitcast<u32>(0x1p31f);
  {% elif WIDE %}
  let low = index.x;
  let negative = {{ "low >= 0x80000000u" if SIGNED else "false" }};
  let fits = index.y == select(0u, ~0u, negative);
  {% else %}
  let low = u32(index);
  let negative = index < 0;
  let fits = true;
  {% endif %}
  return select(~0u, low + select(0u, u.to0, negative), fits);
}

fn vec4_at(place: Place) -> Vec4_y {
  let indices = gather(place.start);
  let classes = vec4u({% for j in range(4) %}class_of(indices[{{ j }}]), {% endfor %});
  let off = load_values(0u);
  return filled(Vec4_y(off, off, off, off), load_values(1u), classes == place.at[0]);
}
