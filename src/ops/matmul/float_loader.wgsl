{# Loads a plain tensor for tiled.wgsl, as vectors of four float32, from the start of K on. #}
{% from "matmul/tile_indices.wgsl" import start_strided, step_stride %}

{% macro declare(x) %}
{% set X = x.name %}
{% if x.width == 1 %}
alias Raw_{{ X }} = u32;
fn fetch_{{ X }}(i: u32) -> Raw_{{ X }} { return word_{{ X }}(i); }
fn decode_{{ X }}(raw: Raw_{{ X }}, i: u32) -> f32 { return from_word_{{ X }}(raw, i); }
{% elif x.spacing > 1 %}
// Words that hold four elements a quarter of the tile apart.
alias Raw_{{ X }} = vec4u;
fn fetch_{{ X }}(i: u32) -> Raw_{{ X }} {
  return Raw_{{ X }}({% for c in range(4) %}word_{{ X }}(i + {{ c * x.spacing }}u), {% endfor %});
}
fn decode_{{ X }}(raw: Raw_{{ X }}, i: u32) -> Vector {
  return Vector({% for c in range(4) %}from_word_{{ X }}(raw[{{ c }}], i), {% endfor %});
}
{% else %}
alias Raw_{{ X }} = Fetched_{{ X }};
fn fetch_{{ X }}(i: u32) -> Raw_{{ X }} { return fetch4_{{ X }}(i); }
fn decode_{{ X }}(raw: Raw_{{ X }}, i: u32) -> Vector { return decode4_{{ X }}(raw); }
{% endif %}
{% endmacro %}

{% macro start(x) %}{{ start_strided(x, 1) }}{% endmacro %}

{% macro fetch(x, k, first) %}
  {% set X = x.name %}
  {% for load in range(len(x.line_offsets)) %}
  next_{{ X }}{{ load }} = fetch_{{ X }}(at_{{ X }} + offset_{{ X }}{{ load }});
  {% endfor %}
  at_{{ X }} += {{ step_stride(x, 1) }};
{% endmacro %}

{% macro value(x, load) %}
  {% set X = x.name %}
  decode_{{ X }}(next_{{ X }}{{ load }}, first_{{ X }} + offset_{{ X }}{{ load }})
{% endmacro %}
