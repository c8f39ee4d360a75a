// Kernels compute with signed bytes. Flipping the top bit of an unsigned byte, and of its zero
// point, takes 128 from both and so keeps their difference.
fn signed_byte(byte: u32, flip: u32) -> i32 { return i32((byte ^ flip) << 24u) >> 24u; }

{% macro per_line(name) %}load_{{ name }}(matrix * u.{{ name }}_matrix + line * u.{{ name }}_line){% endmacro %}
{% macro zero_point_of(x) %}
fn zero_point_of_{{ x.name }}(matrix: u32, line: u32) -> i32 {
  return signed_byte({{ per_line(x.name ~ "_zero_point") if x.zero_point else "0u" }}, u.{{ x.name }}_flip);
}
{% endmacro %}
{{ zero_point_of(a) }}
{{ zero_point_of(b) }}
