{# Like half_loader.wgsl, for lines that start anywhere. The tensor is bound twice: as words, and as
   the whole vectors that it holds. A load takes the two vectors that its elements lie in, and shifts them. #}
{% from "matmul/tile_indices.wgsl" import start_strided, step_stride %}
{% from "matmul/float_loader.wgsl" import value %}

{% macro declare(x) %}
{% set X = x.name %}
struct Raw_{{ X }} { low: vec4u, high: vec4u }
fn fetch_{{ X }}(i: u32) -> Raw_{{ X }} {
  let at = min(i / 8u + vec2u(0u, 1u), vec2u(u.{{ X }}_vectors_last / 4u));
  return Raw_{{ X }}(storage_{{ X }}_vectors(at.x), storage_{{ X }}_vectors(at.y));
}
fn decode_{{ X }}(raw: Raw_{{ X }}, i: u32) -> Vector { return raw.low; }

// From five words: slower, but it reaches past the tensor's last whole vector.
fn any_vector_{{ X }}(i: u32) -> Vector {
  let first = load4_{{ X }}(i / 2u);
  return select(first, shifted_words(first, load_{{ X }}(i / 2u + 4u), 16u), (i & 1u) == 1u);
}

// For the edges.
fn half_{{ X }}(i: u32) -> f32 { return unpack2x16float(load_{{ X }}(i / 2u) >> ((i & 1u) * 16u)).x; }
fn half4_{{ X }}(i: u32) -> vec4f {
  let words = any_vector_{{ X }}(i).xy;
  return vec4f(unpack2x16float(words.x), unpack2x16float(words.y));
}

{% if X == "a" or a.loader != b.loader %}
// The eight halves from element i on, out of the vector that holds i and the next.
fn shifted_vector(low: vec4u, high: vec4u, i: u32) -> Vector {
  let four = select(low, vec4u(low.zw, high.xy), (i & 4u) != 0u);
  let two = select(high.xy, high.zw, (i & 4u) != 0u);
  let first = select(four, vec4u(four.yzw, two.x), (i & 2u) != 0u);
  let fifth = select(two.x, two.y, (i & 2u) != 0u);
  return select(first, shifted_words(first, fifth, 16u), (i & 1u) == 1u);
}
{% endif %}
{% endmacro %}

{% macro start(x) %}{{ start_strided(x, 1) }}{% endmacro %}

{% macro fetch(x, k, first) %}
  {% set X = x.name %}
  {% for load in range(len(x.line_offsets)) %}
  {% if first %}
  next_{{ X }}{{ load }}.low = any_vector_{{ X }}(at_{{ X }} + offset_{{ X }}{{ load }});
  {% else %}
  next_{{ X }}{{ load }} = fetch_{{ X }}(at_{{ X }} + offset_{{ X }}{{ load }});
  {% endif %}
  {% endfor %}
  at_{{ X }} -= {{ step_stride(x, 1) }};
{% endmacro %}

{# Lines that lie a multiple of eight apart start equally far into a vector, and share their shifts. #}
{% macro before_store(x) %}
  {% set X = x.name %}
  {% set shifts = max(8 // x.blocks_at_once, 1) %}
  {% for load in range(len(x.line_offsets)) %}
  {% set next = "next_" ~ X ~ load %}
  {{ next }}.low = shifted_vector({{ next }}.low, {{ next }}.high, first_{{ X }} + offset_{{ X }}{{ load % shifts }});
  {% endfor %}
{% endmacro %}

{% macro after_store(x) %}
  {% set X = x.name %}
  // Where the step at K's end is short, the one after it may need the tensor's last few elements,
  // which no whole vector holds. Those slots are written again.
  if (k == u.{{ X }}_tail_step{% if x.threads < THREADS %} && local < {{ x.threads }}u{% endif %}) {
    let first = first_{{ X }} - {{ step_stride(x, 1) }};
    for (var line = line_{{ X }}; line < {{ x.lines }}u; line += {{ x.blocks_at_once }}u) {
      let i = first + (line - line_{{ X }}) * u.{{ X }}_stride;
      if (i + 7u - u.{{ X }}_tail < 14u) { write_tile_{{ X }}(stage, line, slot_{{ X }}, any_vector_{{ X }}(i)); }
    }
  }
{% endmacro %}
