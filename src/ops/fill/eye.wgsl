// Ones on diagonal k, and zeros elsewhere. A negative k wraps, and then matches no column too soon.
fn element_at(i: u32) -> Element_y {
  let row = i / u.columns;
  let one = {{ "vec2u(u.one_low, u.one_high)" if WIDE else "u.one_low" }};
  return select(Element_y(), one, i - row * u.columns == row + u.k);
}

fn kernel(group: u32, local: u32) {
  let i = (group * THREADS + local) * 4u;
  if (i <= u.y_last) {
    store4_y(i, Vec4_y(element_at(i), element_at(i + 1u), element_at(i + 2u), element_at(i + 3u)));
  }
}
