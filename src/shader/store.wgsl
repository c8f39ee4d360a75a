
{% if STORAGE == "atomic<u32>" %}
// Two steps on disjoint bits, so threads that share a word give one result in any order.
fn put_{{ X }}(i: u32, bits: u32, mask: u32) {
  {% for w in range(SEGMENTS) %}
  {% if not loop.last %}if (i < {{ (w + 1) * SEGMENT_LENGTH }}u) {% endif %}{
    atomicAnd(&segment{{ w }}_{{ X }}[i - {{ w * SEGMENT_LENGTH }}u], ~mask);
    atomicOr(&segment{{ w }}_{{ X }}[i - {{ w * SEGMENT_LENGTH }}u], bits & mask);
    return;
  }
  {% endfor %}
}
{% else %}
fn put_{{ X }}(i: u32, stored: {{ STORAGE }}) {
  {% for w in range(SEGMENTS - 1) %}
  if (i < {{ (w + 1) * SEGMENT_LENGTH }}u) { segment{{ w }}_{{ X }}[i - {{ w * SEGMENT_LENGTH }}u] = stored; return; }
  {% endfor %}
  segment{{ SEGMENTS - 1 }}_{{ X }}[i - {{ (SEGMENTS - 1) * SEGMENT_LENGTH }}u] = stored;
}
{% endif %}

{% if VEC4 %}
// Element i must exist. Those after it that do not are dropped.
fn store4_{{ X }}(i: u32, values: Vec4_{{ X }}) {
  {% if SIZE == 8 %}
  let words = values;
  {% elif SIZE == 4 %}
  let words = bitcast<vec4u>(values);
  {% elif HALF %}
  let words = pack_four_halves(values);
  {% elif SIZE == 2 %}
  let bits = bitcast<vec4u>(values);
  let words = (bits.xz & vec2u(0xffffu)) | (bits.yw << vec2u(16u));
  {% else %}
  let bits = (bitcast<vec4u>(values) & vec4u(0xffu)) << vec4u(0u, 8u, 16u, 24u);
  let words = array(bits.x | bits.y | bits.z | bits.w);
  {% endif %}
  {% if WIDE %}
  put_{{ X }}(i / 4u, words);
  {% else %}
  put_{{ X }}(i / {{ PER_WORD }}u, words[0]);
  {% for w in range(1, 4 // PER_WORD) %}
  if (i + {{ w * PER_WORD }}u <= u.{{ X }}_last) { put_{{ X }}(i / {{ PER_WORD }}u + {{ w }}u, words[{{ w }}]); }
  {% endfor %}
  {% endif %}
}
{% else %}
fn store_{{ X }}(i: u32, value: {{ TYPE }}) {
  {% if SIZE == 8 %}
  put_{{ X }}(i, value);
  {% elif SIZE == 4 %}
  put_{{ X }}(i, bitcast<u32>(value));
  {% elif STORAGE == "f16" %}
  put_{{ X }}(i, f16(overflow_half(value)));
  {% else %}
  {% if HALF %}
  let bits = pack_halves(vec2f(value));
  {% else %}
  let bits = bitcast<u32>(value);
  {% endif %}
  let shift = i % {{ PER_WORD }}u * {{ SIZE * 8 }}u;
  put_{{ X }}(i / {{ PER_WORD }}u, bits << shift, {{ "0xffffu" if SIZE == 2 else "0xffu" }} << shift);
  {% endif %}
}
{% endif %}
