// Which keys a query sees, and the score that each gets.

// A sequence's keys, and the position among them of its first query, which may be negative.
// In the tensors, its queries lie in `batch`, from `first` on.
struct Sequence { length: u32, start: i32, batch: u32, first: u32, rows: u32 }
// From `first` up to, but not including, `end`.
struct Keys { first: u32, end: u32 }
// A query of one head.
struct Row { head: u32, query: u32 }

fn sequence_of(batch: u32) -> Sequence {
  let rows = u.queries * u.group_size;
  {% if LENGTHS == "packed" %}
  let entry = load4_lengths(batch * 4u);
  return Sequence(entry.z + entry.y, i32(entry.z), 0u, entry.x, entry.y * u.group_size);
  {% elif LENGTHS == "last" %}
  let length = checked_position(sign_extended(load_lengths(batch)), u.longest) + 1u;
  return Sequence(min(length, u.keys), max(i32(length) - i32(u.queries), 0), batch, 0u, rows);
  {% elif LENGTHS == "count" %}
  let length = checked_position(load_lengths(batch), u.longest + 1u);
  return Sequence(min(length, u.keys), i32(length) - i32(u.queries), batch, 0u, rows);
  {% else %}
  return Sequence(u.keys, i32(u.start), batch, 0u, rows);
  {% endif %}
}

// The batch and the position at which K and V hold one of the keys of sequence `index`.
fn key_place(sequence: Sequence, index: u32, key: u32) -> vec2u {
  {% if INDIRECTION == "pages" %}
  let page = u32(load_table(index * u.table_columns + key / u.page_size));
  return vec2u(0u, page * u.page_size + key % u.page_size);
  {% elif INDIRECTION == "beams" %}
  let own = index % u.beams;
  let beam = select(i32(own), load_table(index * u.table_columns + key), key < u.start);
  return vec2u(index - own + checked_position(sign_extended(beam), u.beams), key);
  {% else %}
  return vec2u(sequence.batch, sequence.first + key);
  {% endif %}
}
{% if BLOCKS %}

// The start of the first block that the row sees, from the one with `key` on.
fn next_block(batch: u32, row: Row, key: u32) -> u32 {
  let start = u32(max(load_lengths(batch) + 1 - i32(u.queries), 0));
  let down = ((start + row.query) >> u.block_shift) - (start >> u.block_shift);
  return load_blocks(((batch * u.heads + row.head) * u.block_rows + down) * u.block_columns + (key >> u.block_shift));
}
{% endif %}

fn visible_keys(sequence: Sequence, query: u32) -> Keys {
  let position = sequence.start + i32(query);
  let end = clamp(position + i32(u.ahead) + 1, 0, i32(sequence.length));
  return Keys(u32(clamp(position - i32(u.behind), 0, end)), u32(end));
}

fn hide_others(visible: Keys, key: u32, scores: vec4f) -> vec4f {
  return select(vec4f(HIDDEN), scores, key - visible.first + vec4u(0u, 1u, 2u, 3u) < vec4u(visible.end - visible.first));
}

{% macro four_keys(X, aligned) %}
fn {{ X }}_at(batch: u32, row: Row, key: u32) -> Vec4_{{ X }} {
  let at = u.{{ X }}_offset + batch * u.{{ X }}0 + row.head * u.{{ X }}1 + row.query * u.{{ X }}2;
  {% if aligned %}
  return load4_{{ X }}(at + key);
  {% else %}
  let four = load4_{{ X }}(at + key * u.{{ X }}3);
  return select(four, four.xxxx, u.{{ X }}3 == 0u);
  {% endif %}
}
{% endmacro %}
{{ four_keys("bias", BIAS_ALIGNED) if BIAS }}
{{ four_keys("mask", MASK_ALIGNED) if MASK in ["boolean", "padding"] }}

// From the dot products with keys `key` to `key` + 3.
fn scores_of(batch: u32, row: Row, key: u32, dots: vec4f) -> vec4f {
  var scores = dots * u.scale;
  {% if SOFTCAP %}
  let x = scores * (1.0 / u.softcap);
  scores = u.softcap * vec4f(real_tanh(x.x), real_tanh(x.y), real_tanh(x.z), real_tanh(x.w));
  {% endif %}
  {% if BIAS %}
  scores += as_scores(bias_at(batch, row, key));
  {% endif %}
  {% if MASK %}
  let filler = as_scores(vec4f(bitcast<f32>(u.filler)));
  {% endif %}
  {% if MASK == "boolean" %}
  scores = select(filler, scores, mask_at(batch, row, key) != vec4u());
  {% elif MASK == "padding" %}
  scores += select(filler, vec4f(), mask_at(batch, row, key) > vec4i());
  {% elif MASK == "ranges" %}
  let keys = i32(key) + vec4i(0, 1, 2, 3);
  let first = select(0, load_mask(u.mask_offset + batch), u.mask_offset != 0u);
  scores += select(filler, vec4f(), (keys >= vec4i(first)) & (keys < vec4i(load_mask(batch))));
  {% endif %}
  {% if BLOCKS %}
  scores = select(vec4f(HIDDEN), scores, next_block(batch, row, key) <= key);
  {% endif %}
  return scores;
}
{% if SOFTCAP %}

{% include "shader/lib/real.wgsl" %}
{% include "shader/lib/exponential.wgsl" %}
{% endif %}
