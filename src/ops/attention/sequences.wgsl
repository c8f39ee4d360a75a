// Checks the lists that describe packed sequences, so that the attention kernels can trust one short
// table. For a paged cache it also finds each token's position, and its slot in the cache.

// A sequence that is out of range has no tokens, and so writes nothing.
struct Sequence { first: u32, tokens: u32, past: u32 }

fn within(value: i32, size: u32) -> bool {
  return checked_position(sign_extended(value), size) == u32(value);
}

fn sequence_at(index: u32) -> Sequence {
  let first = load_starts(index);
  let end = load_starts(index + 1u);
  let tokens = u32(end - first);
  let past = {{ "select(load_past(index), 0, tokens == 0u)" if PAGED else "0i" }};
  let valid = within(first, select(u.tokens, 0u, index == 0u) + 1u)
    && within(end - first, u.keys + 1u)
    && within(end, u.tokens + 1u)
    && (index + 1u < u.sequences || within(i32(u.tokens) - end, 1u))
    && within(past, u.keys - tokens + 1u);
  return Sequence(u32(first), select(0u, tokens, valid), u32(past));
}
{% if PAGED %}

// Only the pages that some query sees need to be mapped.
fn check_page(entry: u32) {
  let sequence = sequence_at(entry / u.columns);
  let first = entry % u.columns * u.page_size;
  if (sequence.tokens > 0u && first < sequence.past + sequence.tokens && first + u.page_size + u.behind > sequence.past) {
    _ = within(load_table(entry), u.pages);
  }
}

fn place_token(token: u32) {
  var index = 0u;
  for (var count = u.sequences; count > 1u; count -= count / 2u) {
    index += select(0u, count / 2u, load_starts(index + count / 2u) <= i32(token));
  }
  let sequence = sequence_at(index);
  var valid = token - sequence.first < sequence.tokens;
  let position = select(0u, sequence.past + token - sequence.first, valid);
  {% if MAPPED %}
  let slot = load_mapping(token);
  valid = valid && slot != -1 && within(slot, u.pages * u.page_size);
  {% else %}
  let page = u32(load_table(index * u.columns + position / u.page_size));
  let slot = i32(page * u.page_size + position % u.page_size);
  valid = valid && page < u.pages;
  {% endif %}
  store_positions(token, vec2u(position, 0u));
  store_slots(token, select(-1, slot, valid));
}
{% endif %}

fn kernel(group: u32, local: u32) {
  let thread = group * THREADS + local;
  if (thread < u.sequences) {
    let sequence = sequence_at(thread);
    store4_lengths(thread * 4u, vec4u(sequence.first, sequence.tokens, sequence.past, 0u));
  }
  {% if PAGED %}
  if (thread <= u.table_last) { check_page(thread); }
  if (thread < u.tokens) { place_token(thread); }
  {% endif %}
}
