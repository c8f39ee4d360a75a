// The flat form of Loop: the state after each trip, with zeros in the rows that no trip reaches, or
// only the state after the last.
fn kernel(group: u32, local: u32) {
  let i = group * THREADS + local;
  if (i > u.y_last) { return; }
  let trips = select(0u, min(load_m(0u), u.rows), load_cond(0u) != 0u);
  let steps = select(i / u.width + 1u, trips, u.is_final == 1u);
  var state = load_initial(i % u.width);
  if (steps > 0u) { state += f32(steps) * load_step(i % u.width); }
  store_y(i, select(0.0, state, steps <= trips));
}
