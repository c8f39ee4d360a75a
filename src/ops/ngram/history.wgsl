// A sequence's ids as 64 bits: the u.past before this call, and then its own.
{% include "shader/lib/whole.wgsl" %}

fn widened(value: Element_y) -> vec2u { return {{ "value" if WIDE else "whole_of(value)" }}; }
fn narrowed(value: vec2u) -> Element_y { return {{ "value" if WIDE else "i32(value.x)" }}; }

fn missing_id() -> vec2u {
  return {{ "widened(load_eos_token_id(0u))" if has.eos_token_id else "vec2u(u.pad_low, u.pad_high)" }};
}

fn id_at(batch: u32, place: u32) -> vec2u {
  {% if has.input_ids %}
  if (place >= u.past) { return widened(load_input_ids(batch * u.positions + place - u.past)); }
  {% endif %}
  return {{ "widened(load_past_ids(batch * u.past + place))" if has.past_ids else "missing_id()" }};
}
