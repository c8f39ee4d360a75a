
{% if CELL == "atomic<u32>" %}
// Two steps on disjoint bits, so threads that share a word give one result in any order.
fn put_{{ X }}(i: u32, bits: u32, mask: u32) {
  {% for w in range(SEGMENTS) %}
  {% if w + 1 < SEGMENTS %}if (i < {{ (w + 1) * SEGMENT_CELLS }}u) {% endif %}{
    atomicAnd(&segment{{ w }}_{{ X }}[i - {{ w * SEGMENT_CELLS }}u], ~mask);
    atomicOr(&segment{{ w }}_{{ X }}[i - {{ w * SEGMENT_CELLS }}u], bits & mask);
    return;
  }
  {% endfor %}
}
{% else %}
fn put_{{ X }}(i: u32, cell: {{ CELL }}) {
  {% for w in range(SEGMENTS - 1) %}
  if (i < {{ (w + 1) * SEGMENT_CELLS }}u) { segment{{ w }}_{{ X }}[i - {{ w * SEGMENT_CELLS }}u] = cell; return; }
  {% endfor %}
  segment{{ SEGMENTS - 1 }}_{{ X }}[i - {{ (SEGMENTS - 1) * SEGMENT_CELLS }}u] = cell;
}
{% endif %}

{% if QUADS %}
// Element i must exist. Those after it that do not are dropped.
fn store4_{{ X }}(i: u32, quad: Vec4_{{ X }}) {
  {% if SIZE == 8 %}
  let words = quad;
  {% elif SIZE == 4 %}
  let words = bitcast<vec4u>(quad);
  {% elif HALF %}
  let words = pack_four_halves(quad);
  {% elif SIZE == 2 %}
  let bits = bitcast<vec4u>(quad);
  let words = (bits.xz & vec2u(0xffffu)) | (bits.yw << vec2u(16u));
  {% else %}
  let bits = (bitcast<vec4u>(quad) & vec4u(0xffu)) << vec4u(0u, 8u, 16u, 24u);
  let words = array(bits.x | bits.y | bits.z | bits.w);
  {% endif %}
  {% if WIDE %}
  put_{{ X }}(i / 4u, words);
  {% else %}
  put_{{ X }}(i / {{ PER_WORD }}u, words[0]);
  {% for w in range(4 // PER_WORD - 1) %}
  if (i + {{ (w + 1) * PER_WORD }}u <= u.{{ X }}_last) { put_{{ X }}(i / {{ PER_WORD }}u + {{ w + 1 }}u, words[{{ w + 1 }}]); }
  {% endfor %}
  {% endif %}
}
{% else %}
fn store_{{ X }}(i: u32, value: {{ TYPE }}) {
  {% if SIZE == 8 %}
  put_{{ X }}(i, value);
  {% elif SIZE == 4 %}
  put_{{ X }}(i, bitcast<u32>(value));
  {% elif CELL == "f16" %}
  put_{{ X }}(i, f16(overflow_half(value)));
  {% else %}
  {% if HALF %}
  let bits = pack_halves(vec2f(value));
  {% else %}
  let bits = bitcast<u32>(value);
  {% endif %}
  let shift = i % {{ PER_WORD }}u * {{ SIZE * 8 }}u;
  put_{{ X }}(i / {{ PER_WORD }}u, bits << shift, {% if SIZE == 2 %}0xffffu{% else %}0xffu{% endif %} << shift);
  {% endif %}
}
{% endif %}
