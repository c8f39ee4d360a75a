// A chain of elementwise steps over broadcast inputs, in one pass over memory. A thread computes
// VEC4S times four results, and has the loads of its full-size inputs in flight before any step.
{% from "shader/lib/broadcast.wgsl" import broadcast_offsets %}
{% include "shader/lib/functions.wgsl" %}

fn compute({% for x in range(INPUTS) %}x{{ x }}: Element_x{{ x }}, {% endfor %}) -> Element_y {
{{ STEPS }}
}

{% if BROADCASTS %}
// Where no vec4 crosses the end of a row, its first element tells where the others are.
{{ broadcast_offsets("u32" if WITHIN_ROWS else "vec4u") }}
{% endif %}

{% for x in BROADCASTS %}
fn gather_x{{ x }}(offset: Index) -> Vec4_x{{ x }} {
  let at = offset{% if WITHIN_ROWS %} + vec4u(0u, 1u, 2u, 3u){% endif %};
  let first = load_x{{ x }}(at.x);
  if (u.x{{ x }}_{{ "stride0" if WITHIN_ROWS else "last" }} == 0u) { return Vec4_x{{ x }}(first, first, first, first); }
  return Vec4_x{{ x }}(first, load_x{{ x }}(at.y), load_x{{ x }}(at.z), load_x{{ x }}(at.w));
}
{% endfor %}

fn kernel(group: u32, local: u32) {
  {% for v in range(VEC4S) %}
  let i{{ v }} = u.first + ((group * {{ VEC4S }}u + {{ v }}u) * THREADS + local) * 4u;
  {% for x in range(INPUTS) %}
  {% if not x in BROADCASTS %}
  let fetched{{ x }}_{{ v }} = fetch4_x{{ x }}(i{{ v }});
  {% endif %}
  {% endfor %}
  {% endfor %}

  {% for v in range(VEC4S) %}
  {% if BROADCASTS %}
  let offsets{{ v }} = offsets_of(i{{ v }}{% if not WITHIN_ROWS %} + vec4u(0u, 1u, 2u, 3u){% endif %});
  {% endif %}
  {% for x in range(INPUTS) %}
  {% if x in BROADCASTS %}
  let x{{ x }}_{{ v }} = gather_x{{ x }}(offsets{{ v }}[{{ x }}]);
  {% else %}
  let x{{ x }}_{{ v }} = decode4_x{{ x }}(fetched{{ x }}_{{ v }});
  {% endif %}
  {% endfor %}
  let y{{ v }} = Vec4_y(
    {% for j in range(4) %}
    compute({% for x in range(INPUTS) %}x{{ x }}_{{ v }}[{{ j }}], {% endfor %}),
    {% endfor %}
  );
  {% endfor %}

  {% for v in range(VEC4S) %}
  if (i{{ v }} <= u.y_last) { store4_y(i{{ v }}, y{{ v }}); }
  {% endfor %}
}
