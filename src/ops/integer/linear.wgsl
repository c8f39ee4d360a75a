// QuantizeLinear and DequantizeLinear. A thread converts four neighbours.
{% include "shader/lib/real.wgsl" %}
{% include "integer/conversions.wgsl" %}

{% if PRECISION == "float32" %}
fn narrowed(a: f32) -> f32 { return a; }
{% else %}
{% include "shader/lib/whole.wgsl" %}
{% include "shader/lib/cast.wgsl" %}
fn narrowed(a: f32) -> f32 {
  return {{ "round_to_half(a)" if PRECISION == "float16" else "real_from(to_bfloat16(exact_real(a)).x << 16u)" }};
}
{% endif %}

fn scale_index(i: u32) -> u32 {
  let line = i / u.inner;
  let outer = line / u.size;
  return outer * u.outer_stride + (line - outer * u.size) / u.block * u.block_stride + (i - line * u.inner) * u.inner_stride;
}

fn kernel(group: u32, local: u32) {
  let first = (group * THREADS + local) * 4u;
  if (first > u.y_last) { return; }
  let x = load4_x(first);
  {% if SCALES == "one" %}
  let at = vec4u();
  {% elif SCALES == "even" %}
  let at = scale_index(first) + u.apart * vec4u(0u, 1u, 2u, 3u);
  {% else %}
  let at = vec4u({% for j in range(4) %}scale_index(first + {{ j }}u), {% endfor %});
  {% endif %}
  let scales = vec4f({% for j in range(4) %}load_scale(at[{{ j }}]), {% endfor %});
  let zero_points = vec4i({% for j in range(4 if ZERO_POINT else 0) %}i32(load_zero_point(at[{{ j }}])), {% endfor %});

  {% if QUANTIZES %}
  var y: vec4i;
  {% for j in range(4) %}
  y[{{ j }}] = quantized(narrowed(real_divide(narrowed(x[{{ j }}]), narrowed(scales[{{ j }}]))), zero_points[{{ j }}], i32(u.lowest), i32(u.highest));
  {% endfor %}
  store4_y(first, Vec4_y(y));
  {% else %}
  store4_y(first, to_real(vec4i(x) - zero_points) * scales);
  {% endif %}
}
