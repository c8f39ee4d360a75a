{# Loads a float16 tensor with aligned lines for tensor.wgsl, as raw vectors of eight halves, from the
   end of K back. Addresses count in vectors, which shortens the work between two barriers. #}
{% from "matmul/tile_indices.wgsl" import start_strided, step_stride %}

{% macro declare(x) %}
{% set X = x.name %}
alias Raw_{{ X }} = Vector;
fn fetch_{{ X }}(i: u32) -> Raw_{{ X }} { return storage_{{ X }}(min(i, u.{{ X }}_last / 4u)); }
fn decode_{{ X }}(raw: Raw_{{ X }}, i: u32) -> Vector { return raw; }

// For the edges.
fn half_{{ X }}(i: u32) -> f32 { return unpack2x16float(load_{{ X }}(i / 2u) >> ((i & 1u) * 16u)).x; }
fn half4_{{ X }}(i: u32) -> vec4f {
  let vector = fetch_{{ X }}(i / 8u);
  let words = select(vector.xy, vector.zw, (i & 4u) != 0u);
  return vec4f(unpack2x16float(words.x), unpack2x16float(words.y));
}
{% endmacro %}

{% macro start(x) %}{{ start_strided(x, 8) }}{% endmacro %}

{% macro fetch(x, k, first) %}
  {% set X = x.name %}
  {% for load in range(len(x.line_offsets)) %}
  next_{{ X }}{{ load }} = fetch_{{ X }}(at_{{ X }} + offset_{{ X }}{{ load }});
  {% endfor %}
  at_{{ X }} -= {{ step_stride(x, 8) }};
{% endmacro %}

{% from "matmul/float_loader.wgsl" import value %}
