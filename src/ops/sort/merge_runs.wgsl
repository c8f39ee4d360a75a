// Merges each two sorted runs of a row. A workgroup makes one tile of the result: it finds where the
// merge stands in each run at the tile's start, and takes the first TILE entries from there on.
{% include "sort/entries.wgsl" %}
{% include "sort/bitonic.wgsl" %}

var<private> row: u32;
var<private> pair: u32;

fn left(i: u32) -> Entry { return select(PADDING, entry_at(row, 2u * pair * u.run + i), i < u.run); }
fn right(i: u32) -> Entry { return select(PADDING, entry_at(row, (2u * pair + 1u) * u.run + i), i < u.run); }

// Whether at least `count` of the first `start` merged entries are from the left run.
fn left_gives(count: u32, start: u32) -> bool {
  return (count == 0u) | ((count <= start) & precedes(left(count - 1u), right(start - count)));
}

// Each thread tests one interval, so the search waits for memory two or three times, not twenty.
fn from_left(start: u32, local: u32) -> u32 {
  var count = 0u;
  for (var range = min(start, u.run) + 1u; range > 1u;) {
    range = (range + THREADS - 1u) / THREADS;
    let mine = count + local * range;
    if (left_gives(mine, start) & !left_gives(mine + range, start)) { tile[0].x = mine; }
    workgroupBarrier();
    count = tile[0].x;
    workgroupBarrier();
  }
  return count;
}

fn kernel(group: u32, local: u32) {
  let start = group % u.tiles * TILE;
  let before = group / u.tiles % u.pairs * u.merged;
  let end = min(u.merged, u.kept - before);
  if (start >= end) { return; }
  pair = group / u.tiles % u.pairs;
  row = group / u.tiles / u.pairs;

  let taken = from_left(start, local);
  // One run forwards against the other backwards: the earlier entries form a bitonic sequence.
  {% for j in range(8) %}
  let i{{ j }} = local + {{ j }}u * THREADS;
  let entry{{ j }} = earlier(left(taken + i{{ j }}), right(start - taken + TILE - 1u - i{{ j }}));
  {% endfor %}
  {% for j in range(8) %}
  tile[slot(i{{ j }})] = entry{{ j }};
  {% endfor %}
  workgroupBarrier();
  bitonic_merge(local, TILE, 0u, TILE);
  {% for j in range(8) %}
  if (start + i{{ j }} < end) { put(row, before + start + i{{ j }}, tile[slot(i{{ j }})]); }
  {% endfor %}
}
