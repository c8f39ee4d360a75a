// Which keys a query sees, and the score that each gets.

// A sequence's keys, and the position among them of its first query, which may be negative.
struct Sequence { length: u32, start: i32 }
// From `first` up to, but not including, `end`.
struct Keys { first: u32, end: u32 }
// A query of one head.
struct Row { head: u32, query: u32 }

fn sequence_of(batch: u32) -> Sequence {
  {% if LENGTHS == "last" %}
  let length = checked_position(sign_extended(load_lengths(batch)), u.longest) + 1u;
  return Sequence(min(length, u.keys), max(i32(length) - i32(u.queries), 0));
  {% elif LENGTHS == "count" %}
  let length = checked_position(load_lengths(batch), u.longest + 1u);
  return Sequence(min(length, u.keys), i32(length) - i32(u.queries));
  {% else %}
  return Sequence(u.keys, i32(u.start));
  {% endif %}
}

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
  return scores;
}
{% if SOFTCAP %}

{% include "shader/lib/real.wgsl" %}
{% include "shader/lib/exponential.wgsl" %}
{% endif %}
