// A chain of elementwise steps over broadcast inputs, in one pass over memory. A thread computes
// QUADS runs of four results, and has all their loads in flight before the first step.
{% include "elementwise/library.wgsl" %}

fn compute({% for x in range(INPUTS) %}x{{ x }}: Element_x{{ x }}, {% endfor %}) -> Element_y {
{{ STEPS }}
}

// Each input's Access, of elementwise/plan.cpp, is one digit of ACCESSES.
{% set digits = ACCESSES %}
{% for x in range(INPUTS) %}
{% set ACCESS = digits % 4 %}
{% set digits = digits // 4 %}
{% if ACCESS > 0 %}
{% include "elementwise/offset.wgsl" %}
{% endif %}

fn quad_x{{ x }}(i: u32) -> Quad_x{{ x }} {
  {% if ACCESS == 0 %}
  return load4_x{{ x }}(i);
  {% elif ACCESS == 1 %}
  return load4_x{{ x }}(offset_x{{ x }}(i));
  {% elif ACCESS == 2 %}
  let one = load_x{{ x }}(offset_x{{ x }}(i));
  return Quad_x{{ x }}(one, one, one, one);
  {% else %}
  return Quad_x{{ x }}({% for j in range(4) %}load_x{{ x }}(offset_x{{ x }}(i + {{ j }}u)), {% endfor %});
  {% endif %}
}
{% endfor %}

fn kernel(group: u32, local: u32) {
  {% for q in range(QUADS) %}
  let i{{ q }} = ((group * {{ QUADS }}u + {{ q }}u) * THREADS + local) * 4u;
  {% for x in range(INPUTS) %}
  let x{{ x }}_{{ q }} = quad_x{{ x }}(i{{ q }});
  {% endfor %}
  {% endfor %}
  {% for q in range(QUADS) %}
  let y{{ q }} = Quad_y(
    {% for j in range(4) %}
    compute({% for x in range(INPUTS) %}x{{ x }}_{{ q }}[{{ j }}], {% endfor %}),
    {% endfor %}
  );
  {% endfor %}
  {% for q in range(QUADS) %}
  if (i{{ q }} <= u.y_last) { store4_y(i{{ q }}, y{{ q }}); }
  {% endfor %}
}
