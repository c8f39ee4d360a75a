// An entry is a position in a row, then the words of a key, lowest first. The keys rise in the order
// that is wanted. They are made from the bits, so that every NaN is one value above infinity, and
// both zeros are one value.
{% include "shader/lib/int64.wgsl" %}
const SIGN_BIT = 0x80000000u;

{% if BITS == 64 %}
alias Entry = vec4u;
fn precedes(a: Entry, b: Entry) -> bool { return select(a.z < b.z, less64(a.xy, b.xy), a.z == b.z); }

fn entry_of(bits: vec2u, position: u32) -> Entry {
  {% if FLOAT %}
  let magnitude = vec2u(bits.x, bits.y & ~SIGN_BIT);
  let number = select(magnitude, negate64(magnitude), bits.y >= SIGN_BIT) ^ vec2u(0u, SIGN_BIT);
  let key = select(number, ~vec2u(), less64(vec2u(0u, u.infinity), magnitude));
  {% else %}
  let key = bits;
  {% endif %}
  return Entry(position, key ^ vec2u(u.flip_low, u.flip_high), 0u);
}
{% else %}
alias Entry = vec2u;
fn precedes(a: Entry, b: Entry) -> bool { return less64(a, b); }

fn entry_of(element: u32, position: u32) -> Entry {
  let bits = element << {{ 32 - BITS }}u;
  {% if FLOAT %}
  let key = select(select(bits | SIGN_BIT, 0u - bits, bits >= SIGN_BIT), ~0u, (bits & ~SIGN_BIT) > u.infinity);
  {% else %}
  let key = bits;
  {% endif %}
  return Entry(position, key ^ u.flip_high);
}
{% endif %}
