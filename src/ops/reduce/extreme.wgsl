// The greatest or least element, or its position. Elements become unsigned keys, so that every
// case is a search for the largest integer of one, two or four words, lowest first. A position goes
// below its key, and so breaks ties. Key 0 is what an empty set gives, and NaNs have the top keys.
alias Partial = {% if WORDS == 1 %}u32{% else %}vec{{ WORDS }}u{% endif %};
const IDENTITY = Partial(0u);

{% if WORDS == 1 %}
fn merge(a: Partial, b: Partial) -> Partial { return max(a, b); }
{% else %}
fn merge(a: Partial, b: Partial) -> Partial {
  var larger = a[0] > b[0];
  {% for w in range(WORDS - 1) %}
  larger = select(a[{{ w + 1 }}] > b[{{ w + 1 }}], larger, a[{{ w + 1 }}] == b[{{ w + 1 }}]);
  {% endfor %}
  return select(b, a, larger);
}
{% endif %}

{% if SUBGROUPS and WORDS == 1 %}
fn subgroup_merge(mine: Partial) -> Partial { return subgroupMax(mine); }
{% elif SUBGROUPS %}
fn subgroup_merge(mine: Partial) -> Partial {
  var best = mine;
  var leads = true;
  {% for j in range(WORDS) %}
  {% set w = WORDS - 1 - j %}
  best[{{ w }}] = subgroupMax(select(0u, mine[{{ w }}], leads));
  leads &= mine[{{ w }}] == best[{{ w }}];
  {% endfor %}
  return best;
}
{% endif %}

const SIGN = 0x80000000u;
const ORDER = {% if LEAST %}0xffffffffu{% else %}0u{% endif %};
const TIES = {% if PREFERS_LAST %}0u{% else %}0xffffffffu{% endif %};

{% if BITS == 64 %}
const FLIPS = vec2u(ORDER, ORDER{% if SIGNED %} ^ SIGN{% endif %});
fn key_of(element: vec2u) -> vec2u { return element ^ FLIPS; }
fn element_of(key: vec2u) -> vec2u { return key ^ FLIPS; }
{% elif not FLOAT %}
const FLIPS = ORDER{% if SIGNED %} ^ SIGN{% endif %};
fn key_of(element: u32) -> u32 { return (element << {{ 32 - BITS }}u) ^ FLIPS; }
fn element_of(key: u32) -> u32 { return (key ^ FLIPS) >> {{ 32 - BITS }}u; }
{% else %}
const INFINITY = {% if BITS == 16 %}0x7c000000u{% else %}0x7f800000u{% endif %};
{% if LOCATES %}
// Both zeros get one key, and so do all NaNs.
fn key_of(element: u32) -> u32 {
  let bits = element << {{ 32 - BITS }}u;
  let size = bits & ~SIGN;
  return min(select(INFINITY + size, INFINITY - size, (bits ^ ORDER) >= SIGN), 2u * INFINITY + 1u);
}
{% else %}
// In order, floats have NaNs at both ends. Taking this away wraps the lower ones to the top.
const LOWER_NANS = ~(SIGN | INFINITY);
fn key_of(element: u32) -> u32 {
  let bits = element << {{ 32 - BITS }}u;
  return (bits ^ (bitcast<u32>(bitcast<i32>(bits) >> 31u) | SIGN) ^ ORDER) - LOWER_NANS;
}
fn element_of(key: u32) -> u32 {
  let ordered = (key + LOWER_NANS) ^ ORDER;
  return select(~ordered, ordered ^ SIGN, ordered >= SIGN) >> {{ 32 - BITS }}u;
}
{% endif %}
{% endif %}

{% if FIRST %}
fn prepare(element: Element_x, position: u32) -> Partial {
  {% if LOCATES %}
  return Partial(position ^ TIES, key_of(element){% if WORDS == 4 %}, 0u{% endif %});
  {% else %}
  return key_of(element);
  {% endif %}
}
{% endif %}

{% if LAST %}
fn finish(best: Partial) -> Element_y {
  return {% if LOCATES %}vec2u(best.x ^ TIES, 0u){% else %}element_of(best){% endif %};
}
{% endif %}
