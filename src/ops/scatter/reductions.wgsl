// A partial result is the bits of a float, or an integer of up to three words.
alias Partial = vec4u;

{% if FLOAT %}
{% include "shader/lib/real.wgsl" %}
fn prepare(element: f32) -> Partial { return Partial(bitcast<u32>(element)); }

fn merge(a_bits: Partial, b_bits: Partial) -> Partial {
  let a = real_from(a_bits.x);
  let b = real_from(b_bits.x);
  {% if REDUCTION in ["max", "min"] %}
  return prepare(real_{{ REDUCTION }}(a, b));
  {% else %}
  return prepare(a {{ "*" if REDUCTION == "mul" else "+" }} b);
  {% endif %}
}

fn finish(total: Partial, count: u32) -> f32 {
  return {{ "real_divide(real_from(total.x), f32(count))" if REDUCTION == "mean" else "real_from(total.x)" }};
}
{% else %}
{% include "shader/lib/whole.wgsl" %}
// Signed values are compared and averaged as unsigned ones, by adding 2^63.
const OFFSET = vec2u(0u, {{ "0x80000000u" if SIGNED and REDUCTION in ["max", "min", "mean"] else "0u" }});

fn prepare(element: Element_updates) -> Partial {
  let value = {{ "element" if WIDE else "whole_of(element)" if SIGNED else "vec2u(element, 0u)" }};
  return Partial(value ^ OFFSET, ZERO);
}

fn merge(a: Partial, b: Partial) -> Partial {
  {% if REDUCTION in ["max", "min"] %}
  return select(a, b, less64({{ "a.xy, b.xy" if REDUCTION == "max" else "b.xy, a.xy" }}));
  {% elif REDUCTION == "mul" %}
  return Partial(multiply64(a.xy, b.xy), ZERO);
  {% else %}
  let sum = add64(a.xy, b.xy);
  return Partial(sum, a.z + b.z + u32(less64(sum, a.xy)), 0u);
  {% endif %}
}

fn finish(total: Partial, count: u32) -> Element_updates {
  {% if REDUCTION == "mean" %}
  let high = divide64_by_word(total.yz, count).x;
  let result = vec2u(divide64_by_word(vec2u(total.x, total.y - high * count), count).x, high) ^ OFFSET;
  {% else %}
  let result = total.xy ^ OFFSET;
  {% endif %}
  return {{ "result" if WIDE else "bitcast<Element_updates>(result.x)" }};
}
{% endif %}
