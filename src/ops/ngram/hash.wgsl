// A thread hashes the n-gram that ends with one token, for one head.
{% include "ngram/history.wgsl" %}

fn kernel(group: u32, local: u32) {
  let i = group * THREADS + local;
  if (i > u.y_last) { return; }
  let heads = u.past * u.per_length;
  let token = i / heads;
  let head = i - token * heads;
  let batch = token / u.positions;
  let position = token - batch * u.positions;

  var mixed = ZERO;
  // From the end of an earlier sequence or segment back, every id counts as missing.
  var cut = false;
  for (var back = 0u; back < head / u.per_length + 2u; back++) {
    let id = id_at(batch, u.past + position - back);
    cut = cut || (u.resets == 1u && back > 0u && all(id == missing_id()));
    {% if has.segment_ids %}
    cut = cut || (back <= position && load_segment_ids(token - back) != load_segment_ids(token));
    {% endif %}
    mixed ^= multiply64(select(id, missing_id(), cut), widened(load_multipliers(back)));
  }
  let size = widened(load_vocab_sizes(head));
  let hash = select(whole_modulo(widened(narrowed(mixed)), size, true), ZERO, is_negative64(size));
  store_y(i, narrowed({{ "add64(hash, widened(load_head_offsets(head)))" if has.head_offsets else "hash" }}));
}
