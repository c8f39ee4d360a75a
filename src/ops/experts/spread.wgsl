// Copies each token to the rows of its slots. The other rows keep what they held, and are never used.
fn kernel(group: u32, local: u32) {
  let index = group * THREADS + local;
  if (index > u.x_last) { return; }
  let token = index / u.width;
  let value = load_x(index);
  for (var slot = token * u.chosen; slot < (token + 1u) * u.chosen; slot++) {
    store_y(load_rows(slot) * u.width + index - token * u.width, value);
  }
}
