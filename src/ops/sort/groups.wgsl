// A thread describes the group of equal slices that has one place in the result.
fn kernel(group: u32, local: u32) {
  let place = group * THREADS + local;
  if (place > u.starts_last) { return; }
  let rank = {{ "load_chosen(place).x" if CHOSEN else "place" }};
  let start = load_starts(rank).x;
  let end = select(u.order_last + 1u, load_starts(rank + 1u).x, rank < u.starts_last);
  store_firsts(place, load_order(start));
  store_counts(place, vec2u(end - start, 0u));
  store_places(rank, place);
}
