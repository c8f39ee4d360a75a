// A workgroup finds the first k entries, in order, of one tile of a long row, or of each of several
// short rows that take `span` slots apiece. It sorts runs just long enough for k, and then halves
// their number until one is left, so a small k costs far less than a whole sort.
{% include "sort/entries.wgsl" %}
{% include "sort/bitonic.wgsl" %}

// Of a rising run and the falling one after it, the earlier entry at each place is among the first
// half of both, and together they are bitonic. `live` is how many entries that leaves.
fn halve(local: u32, live: u32) {
  {% for j in range(4) %}
  let i{{ j }} = local + {{ j }}u * THREADS;
  let pair{{ j }} = i{{ j }} + (i{{ j }} & ~(u.run - 1u));
  var entry{{ j }} = PADDING;
  if (i{{ j }} < live) { entry{{ j }} = earlier(tile[slot(pair{{ j }})], tile[slot(pair{{ j }} + u.run)]); }
  {% endfor %}
  workgroupBarrier();
  {% for j in range(4) %}
  if (i{{ j }} < live) { tile[slot(i{{ j }})] = entry{{ j }}; }
  {% endfor %}
  workgroupBarrier();
}

fn kernel(group: u32, local: u32) {
  let part = group % u.tiles;
  let first_row = group / u.tiles * (TILE / u.span);
  {% for j in range(8) %}
  let i{{ j }} = local + {{ j }}u * THREADS;
  let entry{{ j }} = entry_at(first_row + (i{{ j }} >> firstTrailingBit(u.span)), part * TILE + (i{{ j }} & (u.span - 1u)));
  {% endfor %}
  {% for j in range(8) %}
  tile[slot(i{{ j }})] = entry{{ j }};
  {% endfor %}
  workgroupBarrier();

  // Blocks rise and fall by turns, until one fills a row's span.
  var live = TILE;
  var span = u.span;
  var block = 1u;
  while (block < span) {
    if (block < u.run) {
      block *= 2u;
    } else {
      live /= 2u;
      span /= 2u;
      halve(local, live);
    }
    bitonic_merge(local, block, block & ~span, live);
  }

  let keeps = min(u.k, u.run);
  for (var i = local; i < live; i += THREADS) {
    let row = first_row + (i >> firstTrailingBit(u.run));
    let rank = i & (u.run - 1u);
    if (row < u.rows && rank < keeps && part * keeps + rank < u.kept) {
      put(row, part * keeps + rank, tile[slot(i)]);
    }
  }
}
