{# Loads B for the matmul's tile kernels, through decoding.wgsl. #}
{% from "matmul/tile_indices.wgsl" import side_index, k_index %}

{% macro declare(x) %}
{% include "quantized/decoding.wgsl" %}
{% set TWO = x.width == 8 and not (WORDS_ALIGN and PARTS_IN_WORD > 1) %}

alias Raw_b = array<Chunk, {{ 2 if TWO else 1 }}>;

fn fetch_b(matrix: u32, row: u32, k: u32) -> Raw_b {
  return Raw_b(fetch_chunk(matrix, row, k){{ ", fetch_chunk(matrix, row, k + 4u)" if TWO }});
}

fn decode_b(raw: Raw_b, k: u32) -> Vector {
  let low = chunk_part(raw[0], k / 4u) * chunk_scale(raw[0]);
  {% if x.width == 4 %}
  return low;
  {% else %}
  let last = raw[{{ 1 if TWO else 0 }}];
  let high = chunk_part(last, k / 4u + 1u) * chunk_scale(last);
  return vec4u(halves_or_nan(low), halves_or_nan(high));
  {% endif %}
}

{% if x.width == 8 %}
// Packing is defined only within float16's range.
fn halves_or_nan(weights: vec4f) -> vec2u {
  let fit = all((bitcast<vec4u>(weights) & vec4u(0x7fffffffu)) < vec4u(0x477ff000u));
  return select(vec2u(0x7e007e00u), vec2u(pack2x16float(weights.xy), pack2x16float(weights.zw)), fit);
}
{% endif %}
{% endmacro %}

{% macro start(x) %}
  prepare_format(local);
  let matrix_b = matrix_of(job.b);
  var next_b: array<Raw_b, {{ len(x.line_offsets) }}>;
{% endmacro %}

{% macro fetch(x, k, first) %}
  {% for load in range(len(x.line_offsets)) %}
  next_b[{{ load }}] = fetch_b(matrix_b, {{ side_index(x, load) }}, {{ k_index(x, k, load) }});
  {% endfor %}
{% endmacro %}

{% macro value(x, load) %}decode_b(next_b[{{ load }}], {{ k_index(x, "k", load) }}){% endmacro %}
