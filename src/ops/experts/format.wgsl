// The experts' weights, for quantized/decoding.wgsl: floats, or codes of BITS bits.
fn prepare_format(local: u32) {}
fn matrix_of(product: u32) -> u32 { return min(load_experts(product), u.last_expert); }

{% if BITS == 0 %}
alias Word = Fetched_weights;
fn fetch_word(matrix: u32, row: u32, k: u32, at: u32) -> Word { return fetch4_weights(at & ~3u); }
fn word_part(word: Word, part: u32) -> vec4f { return decode4_weights(word); }
fn word_scale(word: Word) -> f32 { return 1.0; }
{% else %}
{% set WEIGHTS = 0 %}
{% set PACKED = true %}
{% include "quantized/codes.wgsl" %}

struct Word { codes: u32, scale: u32, block: u32, zero_point: f32 }

fn fetch_word(matrix: u32, row: u32, k: u32, at: u32) -> Word {
  let in_row = k >> u.block_size_log2;
  let block = (matrix * u.n + row) * u.blocks + in_row;
  {% if ZERO_POINTS %}
  let place = matrix * u.zero_points_in_expert + row * u.zero_points_in_row + in_row;
  let zero_point = f32((load_zero_points(place / {{ 8 // BITS }}u) >> (place * {{ BITS }}u % 8u)) & {{ MASK }}u);
  {% else %}
  let zero_point = {{ (MASK + 1) // 2 }}.0;
  {% endif %}
  return Word(load_codes(at / {{ 32 // BITS }}u), word_scales(block), block, zero_point);
}

fn word_part(word: Word, part: u32) -> vec4f { return unscaled_weights(word.codes, part, word.zero_point); }
fn word_scale(word: Word) -> f32 { return from_word_scales(word.scale, word.block); }
{% endif %}
