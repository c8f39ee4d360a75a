// Spreads the compressed rows of a sparse layout into a table that attention kernels can skip by.
// For each head, and each block of keys in each row of blocks that the call's queries fall into, it
// has the first key of the next block that is seen. It also writes each sequence's last position.
fn kernel(group: u32, local: u32) {
  let thread = group * THREADS + local;
  if (thread > u.blocks_last) { return; }
  if (thread <= u.last_last) { store_last(thread, load_lengths(thread) - 1); }
  let column = thread % u.columns;
  let line = thread / u.columns;
  let head = line / u.rows % u.heads;
  // The attention kernel reports a length that is out of range.
  let start = clamp(u32(load_lengths(line / u.rows / u.heads)), u.queries, u.keys) - u.queries;
  let row = min(start / u.size + line % u.rows, (start + u.queries - 1u) / u.size);

  let offsets = head % u.layouts * (u.side + 1u) + row;
  let end = checked_position(sign_extended(load_offsets(offsets + 1u)), u.entries + 1u);
  var nearest = u.columns;
  for (var i = checked_position(sign_extended(load_offsets(offsets)), end + 1u); i < end; i++) {
    let seen = checked_position(sign_extended(load_entries(head % u.layouts * u.entries + i)), u.side);
    if (seen >= column) { nearest = min(nearest, seen); }
  }
  store_blocks(thread, nearest * u.size);
}
