// Turns a product's sums into 8 bits, with ONNX Runtime's roundings. A thread takes four neighbours.
{% from "shader/lib/broadcast.wgsl" import broadcast_offsets %}
{% include "shader/lib/real.wgsl" %}
{% include "integer/conversions.wgsl" %}
{{ broadcast_offsets("u32") }}

struct Terms { factor: f32, bias: i32 }

fn terms_of(index: u32) -> Terms {
  let line = index / u.n;
  let matrix = line / u.m;
  let row = line - matrix * u.m;
  let matrices = offsets_of(matrix);
  let scale = load_a_scale(matrices[0] * u.a_scale_matrix + row * u.a_scale_line) *
              load_b_scale(matrices[1] * u.b_scale_matrix + (index - line * u.n) * u.b_scale_line);
  return Terms(real_divide(scale, load_y_scale(0u)), {{ "load_bias(matrices[0] * u.m + row)" if BIAS else "0" }});
}

fn kernel(group: u32, local: u32) {
  let first = (group * THREADS + local) * 4u;
  if (first > u.y_last) { return; }
  let sums = load4_sums(first);
  let all_alike = u.b_scale_line == 0u && first % u.n + 3u < u.n;
  var terms: Terms;
  var y: vec4i;
  for (var j = 0u; j < 4u; j++) {
    if (j == 0u || !all_alike) { terms = terms_of(first + j); }
    let value = to_real(vec4i(sums[j] + terms.bias)).x * terms.factor;
    y[j] = quantized(value, i32(load_y_zero_point(0u)), i32(u.lowest), i32(u.highest));
  }
  store4_y(first, Vec4_y(y));
}
