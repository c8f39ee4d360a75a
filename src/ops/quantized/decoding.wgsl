// Reads weights in the FORMAT of another template. That defines:
//   prepare_format(local)            which the whole workgroup calls first
//   matrix_of(product)               which matrix of weights a product of the batch takes
//   fetch_word(matrix, row, k, at)   starts the loads of the `Word` that holds weight number `at`
//   word_part(word, part)            four of its weights, yet to be scaled
//   word_scale(word)
{% include FORMAT %}

fn place_of(matrix: u32, row: u32, k: u32) -> u32 { return (matrix * u.n + row) * u.row_stride + k * u.k_stride; }

// A `Chunk` is neighbours along K, from a multiple of its size on.
{% if WORDS_ALIGN %}
alias Chunk = Word;
fn fetch_chunk(matrix: u32, row: u32, k: u32) -> Chunk { return fetch_word(matrix, row, k, place_of(matrix, row, k)); }
fn chunk_part(chunk: Chunk, part: u32) -> vec4f { return word_part(chunk, part % {{ PARTS_IN_WORD }}u); }
fn chunk_scale(chunk: Chunk) -> f32 { return word_scale(chunk); }
{% else %}
alias Chunk = vec4f;
fn fetch_chunk(matrix: u32, row: u32, k: u32) -> Chunk {
  var weights = vec4f();
  for (var j = 0u; j < 4u && k + j < u.k; j++) {
    let at = place_of(matrix, row, k + j);
    let word = fetch_word(matrix, row, k + j, at);
    weights[j] = word_part(word, at / 4u % {{ PARTS_IN_WORD }}u)[at % 4u] * word_scale(word);
  }
  return weights;
}
fn chunk_part(chunk: Chunk, part: u32) -> vec4f { return chunk; }
fn chunk_scale(chunk: Chunk) -> f32 { return 1.0; }
{% endif %}
