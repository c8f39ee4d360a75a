// A thread dequantises four elements of the output. Each finds its own line, so lines may have any size.
{% set PER_BYTE = 8 // BITS %}

// Code number `i` of a line, from the byte that holds it. A signed one is moved up by half its range.
fn code_in(byte: u32, i: u32) -> f32 {
  return f32(extractBits(byte, i % {{ PER_BYTE }}u * {{ BITS }}u, {{ BITS }}u) ^ u.sign_bit);
}

// It is u.slices or more where the index is out of range.
fn slice_of(i: u32) -> u32 {
  {% if INT64 %}
  let words = load_indices(i);
  let index = bitcast<i32>(words.x);
  if (bitcast<i32>(words.y) != index >> 31u) { return u.slices; }
  {% else %}
  let index = load_indices(i);
  {% endif %}
  return bitcast<u32>(index) + select(0u, u.slices, index < 0);
}

fn weight(i: u32) -> f32 {
  let output_line = i / u.line_size;
  let column = i % u.line_size;
  let slice = slice_of(output_line / u.lines_in_slice);
  let line = slice * u.lines_in_slice + output_line % u.lines_in_slice;
  let block = column >> u.block_size_log2;
  let code = code_in(load_data(line * (u.line_size / {{ PER_BYTE }}u) + column / {{ PER_BYTE }}u), column);
  {% if ZERO_POINTS %}
  let at = line * u.zero_points_in_line + block;
  let zero_point = code_in(load_zero_points(at / {{ PER_BYTE }}u), at);
  {% else %}
  let zero_point = f32(1u << {{ BITS - 1 }}u);
  {% endif %}
  return select(0.0, (code - zero_point) * load_scales(line * u.blocks + block), slice < u.slices);
}

fn kernel(group: u32, local: u32) {
  let i = (group * THREADS + local) * 4u;
  if (i <= u.y_last) { store4_y(i, vec4f(weight(i), weight(i + 1u), weight(i + 2u), weight(i + 3u))); }
}
