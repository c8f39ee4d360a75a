// log(sum(exp(x))) in one pass, without overflow. A partial result holds the bits of the greatest
// x so far, and of sum(exp(x - greatest)). The greatest is always finite: the sum carries any NaN
// or infinity.
{% include "reduce/specials.wgsl" %}
const HIGHEST = 0x7f7fffffu;
const LOWEST = 0xff7fffffu;

alias Partial = vec2u;
const IDENTITY = Partial(LOWEST, 0u);

fn merge(a_bits: Partial, b_bits: Partial) -> Partial {
  let a = bitcast<vec2f>(a_bits);
  let b = bitcast<vec2f>(b_bits);
  let sums = select(vec2f(b.y, a.y), vec2f(a.y, b.y), a.x > b.x);
  return bitcast<vec2u>(vec2f(max(a.x, b.x), sums.x + sums.y * exp(-abs(a.x - b.x))));
}

{% if SUBGROUPS %}
fn subgroup_merge(bits: Partial) -> Partial {
  let mine = bitcast<vec2f>(bits);
  let greatest = subgroupMax(mine.x);
  return bitcast<vec2u>(vec2f(greatest, subgroupAdd(mine.y * exp(mine.x - greatest))));
}
{% endif %}

{% if FIRST %}
fn prepare(x: Element_x, position: u32) -> Partial {
  let bits = bitcast<u32>(x);
  let special = select(Partial(HIGHEST, bits), IDENTITY, bits == MINUS_INFINITY);
  return select(special, bitcast<vec2u>(vec2f(x, 1.0)), is_finite(x));
}
{% endif %}

{% if LAST %}
fn finish(bits: Partial) -> Element_y {
  let total = bitcast<vec2f>(bits);
  return total.x + log_of_any(total.y);
}
{% endif %}
