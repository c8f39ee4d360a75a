
fn storage_{{ X }}(i: u32) -> {{ STORAGE }} {
  {% for w in range(SEGMENTS - 1) %}
  if (i < {{ (w + 1) * SEGMENT_LENGTH }}u) { return segment{{ w }}_{{ X }}[i - {{ w * SEGMENT_LENGTH }}u]; }
  {% endfor %}
  return segment{{ SEGMENTS - 1 }}_{{ X }}[i - {{ (SEGMENTS - 1) * SEGMENT_LENGTH }}u];
}

// Past the tensor's end, every load gives some element of it.
fn load_{{ X }}(i: u32) -> {{ TYPE }} { return element_{{ X }}(min(i, u.{{ X }}_last)); }

// Element i must exist.
fn element_{{ X }}(i: u32) -> {{ TYPE }} {
  {% if WIDE %}
  return load4_{{ X }}(i & ~3u)[(i & 3u)];
  {% elif SIZE == 8 %}
  return storage_{{ X }}(i);
  {% elif SIZE == 4 %}
  return bitcast<{{ TYPE }}>(storage_{{ X }}(i));
  {% elif STORAGE == "f16" %}
  return f32(storage_{{ X }}(i));
  {% elif HALF %}
  return unpack2x16float(storage_{{ X }}(i / 2u) >> ((i & 1u) * 16u)).x;
  {% else %}
  let word = bitcast<{{ TYPE }}>(storage_{{ X }}(i / {{ PER_WORD }}u));
  return extractBits(word, i % {{ PER_WORD }}u * {{ SIZE * 8 }}u, {{ BITS }}u);
  {% endif %}
}

{% if TYPE == "f32" and STORAGE == "u32" %}
// load_{{ X }} in two steps.
fn word_{{ X }}(i: u32) -> u32 { return storage_{{ X }}(min(i, u.{{ X }}_last) / {{ PER_WORD }}u); }
fn from_word_{{ X }}(word: u32, i: u32) -> f32 {
  return {% if HALF %}unpack2x16float(word >> ((i & 1u) * 16u)).x{% else %}bitcast<f32>(word){% endif %};
}
{% endif %}

// Elements i to i + 3, in two steps: work placed between them hides the wait for memory.
fn load4_{{ X }}(i: u32) -> Vec4_{{ X }} {
  return decode4_{{ X }}(fetch4_{{ X }}(i));
}

{% if WIDE %}
alias Fetched_{{ X }} = {{ STORAGE }};
fn fetch4_{{ X }}(i: u32) -> Fetched_{{ X }} {
  return storage_{{ X }}(min(i, u.{{ X }}_last) / 4u);
}
{% elif SIZE >= 4 or STORAGE == "f16" %}
alias Fetched_{{ X }} = Vec4_{{ X }};
fn fetch4_{{ X }}(i: u32) -> Fetched_{{ X }} {
  return Vec4_{{ X }}(load_{{ X }}(i), load_{{ X }}(i + 1u), load_{{ X }}(i + 2u), load_{{ X }}(i + 3u));
}
{% else %}
// The words that hold them, and how many bits into the first they start.
alias Fetched_{{ X }} = vec4u;
fn fetch4_{{ X }}(i: u32) -> Fetched_{{ X }} {
  let at = min(vec3u(i) + vec3u(0u, {{ 4 - SIZE }}u, 3u), vec3u(u.{{ X }}_last)) / {{ PER_WORD }}u;
  return vec4u(storage_{{ X }}(at.x), storage_{{ X }}(at.y), storage_{{ X }}(at.z), i % {{ PER_WORD }}u * {{ SIZE * 8 }}u);
}
{% endif %}

fn decode4_{{ X }}(fetched: Fetched_{{ X }}) -> Vec4_{{ X }} {
  {% if SIZE == 4 and WIDE %}
  return bitcast<Vec4_{{ X }}>(fetched);
  {% elif SIZE >= 4 or STORAGE == "f16" %}
  return fetched;
  {% else %}
  {% if WIDE %}
  let words = fetched;
  {% else %}
  let words = shifted_words(fetched, 0u, fetched.w).xy;
  {% endif %}
  {% if HALF %}
  return vec4f(unpack2x16float(words.x), unpack2x16float(words.y));
  {% elif SIZE == 2 %}
  return bitcast<Vec4_{{ X }}>(words.xxyy << vec4u(16u, 0u, 16u, 0u)) >> vec4u(16u);
  {% else %}
  return bitcast<Vec4_{{ X }}>(words.xxxx << ({{ 32 - BITS }}u - vec4u(0u, 8u, 16u, 24u))) >> vec4u({{ 32 - BITS }}u);
  {% endif %}
  {% endif %}
}
