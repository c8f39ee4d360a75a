// bitsandbytes' format, for decoding.wgsl. Two codes share a byte, high bits first.
{% if NORMAL_FLOAT %}
const VALUES = array(-1.0, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453,
                     -0.28444138169288635, -0.18477343022823334, -0.09105003625154495, 0.0,
                     0.07958029955625534, 0.16093020141124725, 0.24611230194568634, 0.33791524171829224,
                     0.44070982933044434, 0.5626170039176941, 0.7229568362236023, 1.0);
fn value_of_code(code: u32) -> f32 { return VALUES[code]; }
{% else %}
const VALUES = array(0.0, 1.0 / 192.0, 2.0 / 3.0, 1.0, 1.0 / 3.0, 0.5, 1.0 / 6.0, 0.25);
fn value_of_code(code: u32) -> f32 { return VALUES[code % 8u] * select(1.0, -1.0, code >= 8u); }
{% endif %}

// Threads can read different entries at once here, which they cannot in a constant.
var<workgroup> codebook: array<f32, 16>;

fn prepare_format(local: u32) {
  for (var code = local; code < 16u; code += THREADS) { codebook[code] = value_of_code(code); }
  workgroupBarrier();
}

fn matrix_of(product: u32) -> u32 { return 0u; }

struct Word { codes: u32, absmax: u32, block: u32 }

fn fetch_word(matrix: u32, row: u32, k: u32, at: u32) -> Word {
  let block = at >> u.block_size_log2;
  return Word(load_codes(at / 8u), word_absmax(block), block);
}

fn word_part(word: Word, part: u32) -> vec4f {
  let codes = (vec4u(word.codes >> (16u * part)) >> vec4u(4u, 0u, 12u, 8u)) & vec4u(15u);
  return vec4f(codebook[codes.x], codebook[codes.y], codebook[codes.z], codebook[codes.w]);
}

fn word_scale(word: Word) -> f32 { return from_word_absmax(word.absmax, word.block); }
