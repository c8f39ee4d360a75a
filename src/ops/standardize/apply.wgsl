// A thread standardises four neighbouring elements. Where they lie ALONG_INNER, they share a channel.
// With TWO_CHANNELS, each has that of the first or of the last.
{% include "shader/lib/activation.wgsl" %}
{% if ACTIVATION == "x" %}
{% include "shader/lib/real.wgsl" %}
{% endif %}

{% macro read(name, at) %}{% if ALONG_CHANNELS %}load4_{{ name }}({{ at }}.x){% else %}vec4f({% for j in range(4) %}load_{{ name }}({{ at }}[{{ j }}]), {% endfor %}){% endif %}{% endmacro %}
{% macro own(values) %}{{ "select(" ~ values ~ ".wwww, " ~ values ~ ".xxxx, with_first)" if TWO_CHANNELS else values }}{% endmacro %}

fn inverse_deviation(variance: f32) -> f32 {
  {% if AFFINE %}
  let square = variance + u.epsilon;
  let inverse = inverseSqrt(square);
  {% else %}
  let square = select(variance, sqrt(variance), is_normal(variance)) + u.epsilon;
  let inverse = 1.0 / square;
  {% endif %}
  if (is_normal(square) && sign_bit(square) == 0u) { return inverse; }
  return select(select(0.0, infinity(), is_tiny(square)), not_a_number(), !real_at_most(0.0, square));
}

fn kernel(group: u32, local: u32) {
  let first = (group * THREADS + local) * 4u;
  if (first > u.y_last) { return; }
  let x = load4_x(first);
  let each = vec4u(first){% if TWO_CHANNELS %} + vec4u(0u, 3u, 3u, 3u){% elif not ALONG_INNER %} + vec4u(0u, 1u, 2u, 3u){% endif %};
  {% if TWO_CHANNELS %}
  let with_first = first % u.inner + vec4u(0u, 1u, 2u, 3u) < vec4u(u.inner);
  {% endif %}
  let channel = each{% if not ALONG_CHANNELS %} / u.inner{% endif %} % u.channels;
  let statistic = each / u.batch_size * u.channels + channel;
  let variance = {{ read("variance", "statistic") }};
  let mean = {{ read("mean", "statistic") }};
  let inverse = vec4f({% for j in range(4) %}inverse_deviation(variance[{{ j }}]), {% endfor %});
  var y = (x - {{ own("mean") }}) * {{ own("inverse") }};
  {% if AFFINE %}
  let scale = {{ read("scale", "channel") }};
  let bias = {{ read("bias", "channel") }};
  y = y * {{ own("scale") }} + {{ own("bias") }};
  {% endif %}
  store4_y(first, activate4(y));
}
