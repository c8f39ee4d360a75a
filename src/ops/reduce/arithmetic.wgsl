// Sums and products, in float32 or in wrapping integers of one or two words.
{% if WORDS == 2 %}
{% include "shader/lib/int64.wgsl" %}
alias Partial = vec2u;
const IDENTITY = Partial({{ PRODUCT }}u, 0u);
fn times(a: Partial, b: Partial) -> Partial { return multiply64(a, b); }
fn plus(a: Partial, b: Partial) -> Partial { return add64(a, b); }
{% else %}
alias Partial = {{ "f32" if FLOAT else "u32" }};
const IDENTITY = Partial({{ PRODUCT }});
fn times(a: Partial, b: Partial) -> Partial { return a * b; }
fn plus(a: Partial, b: Partial) -> Partial { return a + b; }
{% endif %}

fn merge(a: Partial, b: Partial) -> Partial { return {{ "times" if PRODUCT else "plus" }}(a, b); }
{% if SUBGROUPS %}
fn subgroup_merge(mine: Partial) -> Partial { return {{ "subgroupMul" if PRODUCT else "subgroupAdd" }}(mine); }
{% endif %}

{% if FIRST %}
fn prepare(element: Element_x, position: u32) -> Partial {
  {% if WORDS == 2 and BITS == 32 %}
  let x = vec2u(element, {% if SIGNED %}bitcast<u32>(bitcast<i32>(element) >> 31u){% else %}0u{% endif %});
  {% else %}
  let x = element;
  {% endif %}
  {% if SQUARE %}
  return times(x, x);
  {% elif ABS and FLOAT %}
  return abs(x);
  {% elif ABS and SIGNED %}
  return {% if WORDS == 2 %}abs64(x){% else %}select(x, 0u - x, x >= 0x80000000u){% endif %};
  {% else %}
  return x;
  {% endif %}
}
{% endif %}

{% if LAST and FLOAT %}
{% include "reduce/specials.wgsl" %}
fn finish(total: Partial) -> Element_y {
  {% if MEAN %}
  return real_divide(total, f32(u.count));
  {% elif SQRT %}
  return real_sqrt(total);
  {% elif LOG %}
  return log_of_any(total);
  {% else %}
  return total;
  {% endif %}
}
{% elif LAST %}
fn finish(total: Partial) -> Element_y {
  {% if MEAN and SIGNED %}
  let size = divide64_by_word(abs64(total), max(u.count, 1u));
  let result = select(size, negate64(size), is_negative64(total));
  {% elif MEAN %}
  let result = divide64_by_word(total, max(u.count, 1u));
  {% elif SQRT %}
  let result = sqrt64(total);
  {% else %}
  let result = total;
  {% endif %}
  return result{% if WORDS == 2 and BITS == 32 %}.x{% endif %};
}
{% endif %}
