// Gives each slot a row, so that every chunk of rows has one expert. `counts` has how many tokens up
// to each one took each expert. A thread finds the row of one slot, and the expert of one chunk.
fn kernel(group: u32, local: u32) {
  let index = group * THREADS + local;
  let mine = load_choices(index);
  var owner = 0u;
  var chunks = 0u;
  var chunks_before_mine = 0u;
  for (var expert = 0u; expert < u.experts; expert++) {
    if (chunks <= index) { owner = expert; }
    if (expert == mine) { chunks_before_mine = chunks; }
    chunks += (load_counts(u.last_counts + expert) + u.chunk_rows - 1u) / u.chunk_rows;
  }
  if (index <= u.owners_last) { store_owners(index, owner); }
  if (index <= u.rows_last) {
    store_rows(index, chunks_before_mine * u.chunk_rows + load_counts(index / u.chosen * u.experts + mine) - 1u);
  }
}
