{# Loads B for the matmul's tile kernels. Codes wait in registers, and become weights on their way into
   workgroup memory. A load is four or eight neighbours along K, so it lies within one block. #}
{% from "matmul/tile_indices.wgsl" import side_index, k_index %}

{% macro declare(x) %}
{% include "quantized/codes.wgsl" %}

struct Raw_b { words: vec2u, scale_word: u32, zero_point: f32 }

fn fetch_b(row: u32, k: u32) -> Raw_b {
  let block = k >> u.block_size_log2;
  let at = row * u.words_in_row + k / {{ 32 // BITS }}u;
  let words = vec2u(load_codes0(at), {{ "load_codes0(at + 1u)" if x.width * BITS > 32 else "0u" }});
  return Raw_b(words, word_scales0(row * u.blocks + block), zero_point_of0(row, block));
}

fn decode_b(raw: Raw_b, row: u32, k: u32) -> Vector {
  let scale = scale_from0(raw.scale_word, row * u.blocks + (k >> u.block_size_log2));
  let index = {% if x.width * BITS < 32 %}(k / 4u) & {{ VEC4S_IN_WORD - 1 }}u{% else %}0u{% endif %};
  let low = unscaled_weights(raw.words.x, index, raw.zero_point) * scale;
  {% if x.width == 4 %}
  return low;
  {% else %}
  let high = unscaled_weights(raw.words.{{ "y" if BITS == 8 else "x" }}, index + 1u, raw.zero_point) * scale;
  // Packing is defined only within float16's range. A branch to check each weight would keep a thread's
  // loads from being converted side by side, so a block that could leave the range is NaN throughout.
  let reach = (abs(raw.zero_point - {{ MASK }}.0 / 2.0) + {{ MASK }}.0 / 2.0) * abs(scale);
  let halves = vec4u(pack2x16float(low.xy), pack2x16float(low.zw), pack2x16float(high.xy), pack2x16float(high.zw));
  return select(vec4u(0x7e007e00u), halves, bitcast<u32>(reach) < 0x477ff000u);
  {% endif %}
}
{% endmacro %}

{% macro start(x) %}var next_b: array<Raw_b, {{ len(x.line_offsets) }}>;{% endmacro %}

{% macro fetch(x, k, first) %}
  {% for load in range(len(x.line_offsets)) %}
  next_b[{{ load }}] = fetch_b({{ side_index(x, load) }}, {{ k_index(x, k, load) }});
  {% endfor %}
{% endmacro %}

{% macro value(x, load) %}decode_b(next_b[{{ load }}], {{ side_index(x, load) }}, {{ k_index(x, "k", load) }}){% endmacro %}
