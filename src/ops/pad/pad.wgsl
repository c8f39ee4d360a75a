// Each output is the input that MODE names along every axis, or else the constant.
{% include "shader/lib/remap.wgsl" %}

// Where outputs come from, among the `kept` elements of an axis.
fn source(at: vec4u, before: u32, kept: u32) -> vec4u {
  {% if MODE == "constant" %}
  return at - before;
  {% elif MODE == "edge" %}
  return min(max(at, vec4u(before)) - before, vec4u(kept - 1u));
  {% elif MODE == "wrap" %}
  return (at + (kept - before % kept)) % kept;
  {% else %}
  let period = max(2u * (kept - 1u), 1u);
  let phase = (max(at, vec4u(before)) - min(at, vec4u(before))) % period;
  return min(phase, period - phase);
  {% endif %}
}

fn vec4_at(place: Place) -> Vec4_y {
  var at = place.start;
  var outside = vec4<bool>();
  {% for a in range(AXES) %}
  let source{{ a }} = source(place.at[{{ a }}], u.before{{ a }}, u.kept{{ a }});
  at += (source{{ a }} + u.cropped{{ a }}) * u.stride{{ a }};
  outside |= source{{ a }} >= vec4u(u.kept{{ a }});
  {% endfor %}
  {% if MODE != "constant" %}
  return gather(at);
  {% elif READS_VALUE %}
  return filled(gather(at), load_value(0u), outside);
  {% else %}
  return filled(gather(at), {{ "vec2u(u.value_low, u.value_high)" if WIDE_VALUE else "u.value_low" }}, outside);
  {% endif %}
}
