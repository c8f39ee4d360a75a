// Of each run of updates with one target, the last is written.
{% include "scatter/sorted.wgsl" %}

fn kernel(group: u32, local: u32) {
  let thread = group * THREADS + local;
  if (thread >= u.threads) { return; }
  let place = enter(thread);
  let mine = target_at(place);
  if (target_at(place + 1u) != mine) { store_y(mine * u.slice + column.element, update_at(place)); }
}
