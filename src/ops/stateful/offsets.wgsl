// Reports offsets that do not rise from 0 to the number of tokens.

fn kernel(group: u32, local: u32) {
  let i = group * THREADS + local;
  if (i >= u.sequences) { return; }
  let end = checked_position(sign_extended(load_offsets(i + 1u)), u.tokens + 1u);
  _ = checked_position(sign_extended(load_offsets(i)), select(end, 0u, i == 0u) + 1u);
  if (i + 1u == u.sequences) { _ = checked_position(vec2u(u.tokens, 0u), end + 1u); }
}
