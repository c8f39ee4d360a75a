// The METHOD of AveragePool and LpPool.
const IDENTITY = vec4f();

fn join(total: vec4f, at: vec4u, inside: vec4<bool>) -> vec4f {
  let values = select(vec4f(), gather(at), inside);
  {% if AVERAGE %}
  return total + values;
  {% else %}
  let sizes = bitcast<vec4f>(bitcast<vec4u>(values) & vec4u(~SIGN_BIT));
  return total + sizes{% for more in range(1, POWER) %} * sizes{% endfor %};
  {% endif %}
}

fn root(total: f32) -> f32 {
  return select(total, {{ "sqrt(total)" if ROOT == 2 else "pow(total, 1.0 / " ~ ROOT ~ ".0)" }}, is_normal(total));
}

fn finish(total: vec4f, counted: vec4f, place: Place) -> vec4f {
  {% if AVERAGE %}
  return total / max(counted, vec4f(1.0));
  {% elif ROOT > 1 %}
  return vec4f(root(total.x), root(total.y), root(total.z), root(total.w));
  {% else %}
  return total;
  {% endif %}
}
