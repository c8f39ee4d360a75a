// Keeps what lies on one side of diagonal k of each matrix, and writes zeros elsewhere.
{% include "shader/lib/int64.wgsl" %}

fn kept(i: u32, value: Element_y) -> Element_y {
  let k = {% if HAS_K %}load_k(0u){% else %}vec2u(){% endif %};
  // k and the element's own diagonal, both offset by 2^63 so that they compare as unsigned.
  let wanted = k ^ vec2u(0u, 0x80000000u);
  let own = add64(vec2u(i % u.columns, 0x80000000u), negate64(vec2u(i / u.columns % u.rows, 0u)));
  return select(value, Element_y(), select(less64(wanted, own), less64(own, wanted), u.upper == 1u));
}

fn kernel(group: u32, local: u32) {
  let i = (group * THREADS + local) * 4u;
  if (i <= u.y_last) {
    let x = load4_x(i);
    store4_y(i, Vec4_y(kept(i, x[0]), kept(i + 1u, x[1]), kept(i + 2u, x[2]), kept(i + 3u, x[3])));
  }
}
