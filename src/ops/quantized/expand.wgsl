// Writes a slab of the rows of W out as floats, [slab, K]. A thread takes four codes.
{% include "quantized/codes.wgsl" %}

fn kernel(group: u32, local: u32) {
  let vec4s_in_row = (u.k + 3u) / 4u;
  let line = (group * THREADS + local) / vec4s_in_row;
  let index = group * THREADS + local - line * vec4s_in_row;
  if (line >= u.slab) { return; }
  let row = u.first + line;
  let block = (index * 4u) >> u.block_size_log2;
  let word = load_codes0(row * u.words_in_row + index / {{ VEC4S_IN_WORD }}u);
  let scale = scale_from0(word_scales0(row * u.blocks + block), row * u.blocks + block);
  let weights = unscaled_weights(word, index & {{ VEC4S_IN_WORD - 1 }}u, zero_point_of0(row, block)) * scale;
  {% if ALIGNED %}
  store4_w(line * u.k + index * 4u, weights);
  {% else %}
  for (var j = 0u; j < 4u && index * 4u + j < u.k; j++) { store_w(line * u.k + index * 4u + j, weights[j]); }
  {% endif %}
}
