// Gives each slice its group's place in the result. `ranks` counts the heads so far.
fn kernel(group: u32, local: u32) {
  let i = group * THREADS + local;
  if (i <= u.order_last) { store_inverse(load_order(i).x, vec2u(load_places(u32(load_ranks(i) - 1)), 0u)); }
}
