// A chain of elementwise steps over broadcast inputs, in one pass over memory. A thread computes
// QUADS runs of four results, and has the loads of its full-size inputs in flight before any step.
{% include "shader/lib/functions.wgsl" %}

fn compute({% for x in range(INPUTS) %}x{{ x }}: Element_x{{ x }}, {% endfor %}) -> Element_y {
{{ STEPS }}
}

{% if BROADCASTS %}
// Where no quad crosses the end of a row, its first element tells where the others are.
alias Index = {% if WITHIN_ROWS %}u32{% else %}vec4u{% endif %};
{% include "shader/lib/broadcast.wgsl" %}
{% endif %}

{% set bits = BROADCASTS %}
{% for x in range(INPUTS) %}
{% if bits % 2 %}
fn gather_x{{ x }}(offset: Index) -> Vec4_x{{ x }} {
  {% if WITHIN_ROWS %}
  let at = offset + vec4u(0u, 1u, 2u, 3u);
  {% else %}
  let at = offset;
  {% endif %}
  let first = load_x{{ x }}(at.x);
  if (u.x{{ x }}_{% if WITHIN_ROWS %}stride0{% else %}last{% endif %} == 0u) { return Vec4_x{{ x }}(first, first, first, first); }
  return Vec4_x{{ x }}(first, load_x{{ x }}(at.y), load_x{{ x }}(at.z), load_x{{ x }}(at.w));
}
{% endif %}
{% set bits = bits // 2 %}
{% endfor %}

fn kernel(group: u32, local: u32) {
  {% for q in range(QUADS) %}
  let i{{ q }} = ((group * {{ QUADS }}u + {{ q }}u) * THREADS + local) * 4u;
  {% set bits = BROADCASTS %}
  {% for x in range(INPUTS) %}
  {% if not bits % 2 %}
  let fetched{{ x }}_{{ q }} = fetch4_x{{ x }}(i{{ q }});
  {% endif %}
  {% set bits = bits // 2 %}
  {% endfor %}
  {% endfor %}

  {% for q in range(QUADS) %}
  {% if BROADCASTS %}
  let offsets{{ q }} = offsets_of(i{{ q }}{% if not WITHIN_ROWS %} + vec4u(0u, 1u, 2u, 3u){% endif %});
  {% endif %}
  {% set bits = BROADCASTS %}
  {% for x in range(INPUTS) %}
  let x{{ x }}_{{ q }} = {% if bits % 2 %}gather_x{{ x }}(offsets{{ q }}[{{ x }}]){% else %}decode4_x{{ x }}(fetched{{ x }}_{{ q }}){% endif %};
  {% set bits = bits // 2 %}
  {% endfor %}
  let y{{ q }} = Vec4_y(
    {% for j in range(4) %}
    compute({% for x in range(INPUTS) %}x{{ x }}_{{ q }}[{{ j }}], {% endfor %}),
    {% endfor %}
  );
  {% endfor %}

  {% for q in range(QUADS) %}
  if (i{{ q }} <= u.y_last) { store4_y(i{{ q }}, y{{ q }}); }
  {% endfor %}
}
