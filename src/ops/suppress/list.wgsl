// A thread writes one kept box's batch, class and index, after those of all earlier lists.
fn kernel(group: u32, local: u32) {
  let pick = group * THREADS + local;
  let total = load_ends(u.ends_last).x;
  if (pick == 0u && total != u.count) { report(vec2u(total, 0u), u.count); }
  {% if LISTS %}
  let list = pick / u.most_kept;
  let row = select(0u, load_ends(list - 1u).x, list > 0u) + pick % u.most_kept;
  if (pick > u.picks_last || row >= min(load_ends(list).x, u.count)) { return; }
  store_y(row * 3u, vec2u(list / u.classes, 0u));
  store_y(row * 3u + 1u, vec2u(list % u.classes, 0u));
  store_y(row * 3u + 2u, vec2u(load_picks(pick), 0u));
  {% endif %}
}
