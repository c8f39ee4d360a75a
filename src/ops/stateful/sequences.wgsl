// A sequence's first token, and the one past its last. Bad offsets still give tokens that exist.
fn range_of(sequence: u32) -> vec2u {
  {% if RAGGED %}
  let end = min(u32(load_offsets(sequence + 1u)), u.tokens);
  return vec2u(min(u32(load_offsets(sequence)), end), end);
  {% else %}
  return (sequence + vec2u(0u, 1u)) * u.length;
  {% endif %}
}
