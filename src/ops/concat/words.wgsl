// Units smaller than a word, from rows of any alignment. A thread writes four words, which come
// from one input, or from the end of one and the start of the next: every row has at least as many.
const PER_WORD = {{ PER_WORD }}u;
const UNITS = 4u * PER_WORD;
const UNIT_BITS = 32u / PER_WORD;

struct Words { first: vec4u, fifth: u32, shift: u32 }

// Those from `column` on, or up to it. Shifting waits for memory, so it stays out of the branches.
fn fetch(row: u32, column: u32, ends: u32) -> Words {
  {% for j in range(INPUTS) %}
  {% if not loop.last %}if (column < u.start{{ j + 1 }}) {% endif %}{
    let i = row * (u.start{{ j + 1 }} - u.start{{ j }}) + column - u.start{{ j }} + ends;
    let at = i / PER_WORD - 4u * ends;
    return Words(load4_x{{ j }}(at), load_x{{ j }}(at + 4u), (i & (PER_WORD - 1u)) * UNIT_BITS);
  }
  {% endfor %}
}

fn shifted(words: Words) -> vec4u { return shifted_words(words.first, words.fifth, words.shift); }

fn kernel(group: u32, local: u32) {
  let i = (group * THREADS + local) * UNITS;
  if (i >= u.size) { return; }
  let width = u.start{{ INPUTS }};
  let row = i / width;
  let column = i - row * width;
  let first = fetch(row, column, 0u);

  var own = UNITS;
  {% for j in range(INPUTS) %}
  own = min(own - 1u, u.start{{ j + 1 }} - column - 1u) + 1u;
  {% endfor %}
  var second: Words;
  if (own < UNITS) {
    let wraps = u32(column + UNITS > width);
    second = fetch(row + wraps, column + UNITS - 1u - wraps * width, 1u);
  }
  var words = shifted(first);
  if (own < UNITS) {
    let starts = vec4u(0u, 32u, 64u, 96u);
    let own_bits = max(vec4u(own * UNIT_BITS), starts) - starts;
    let mask = select(vec4u(), vec4u(0xffffffffu) << own_bits, own_bits < vec4u(32u));
    words = (words & ~mask) | (shifted(second) & mask);
  }
  store4_y(i / PER_WORD, words);
}
