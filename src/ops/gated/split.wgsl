// A row of x is two halves of u.inner elements: the values, and their gates.
{% include "shader/lib/activation.wgsl" %}
{% include "shader/lib/remap.wgsl" %}

fn biased(at: vec4u, column: vec4u) -> vec4f {
  {% if ALONG_INNER %}
  return gather(at) + load4_bias(column.x);
  {% else %}
  return gather(at) + vec4f({% for j in range(4) %}load_bias(column[{{ j }}]), {% endfor %});
  {% endif %}
}

fn vec4_at(place: Place) -> vec4f {
  let column = place.start % u.inner;
  return biased(place.start, column) * activate4(biased(place.start + u.inner, column + u.inner));
}
