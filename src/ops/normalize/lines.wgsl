// A team of MEMBERS threads normalises one line, in three steps: its centre, its spread about the
// centre, and the results. Each thread holds QUADS quads in registers from the first step to the
// last, unless the line STREAMS through them in every step.
const MEMBERS = {{ MEMBERS }}u;
{% include "elementwise/real.wgsl" %}
{% include "normalize/access.wgsl" %}
{% if LOG %}
{% include "elementwise/exponential.wgsl" %}
{% endif %}
{% if SOFTMAX %}
{% include "normalize/softmax.wgsl" %}
{% else %}
{% include "normalize/layer.wgsl" %}
{% endif %}

// Along a middle axis, neighbouring threads take neighbouring lines.
const TEAMS = THREADS / MEMBERS;
const STRIDE = {% if STRIDED %}TEAMS{% else %}1u{% endif %};

// Rounds take turns with the two halves, so each needs only one barrier.
var<workgroup> shared_values: array<f32, 2u * THREADS>;

// Every member gets its team's total, the same to the bit. Eight values meet in each round.
{% set side = 0 %}
{% for fold in range(2) %}
fn team_{% if fold == 0 %}centre{% else %}sum{% endif %}(mine: f32, local: u32, member: u32) -> f32 {
  var total = mine;
  {% set apart = 1 %}
  {% for _ in range(4) %}
  {% if apart < MEMBERS %}
  {% set ways = min(MEMBERS // apart, 8) %}
  {
    shared_values[{{ side * THREADS }}u + local] = total;
    workgroupBarrier();
    let first = {{ side * THREADS }}u + local - (member & {{ (ways - 1) * apart }}u) * STRIDE;
    total = shared_values[first];
    {% for way in range(ways - 1) %}
    total = {% if fold == 0 %}meet{% else %}plus{% endif %}(total, shared_values[first + {{ (way + 1) * apart }}u * STRIDE]);
    {% endfor %}
  }
  {% set apart = apart * 8 %}
  {% set side = 1 - side %}
  {% endif %}
  {% endfor %}
  return total;
}
{% endfor %}

fn plus(a: f32, b: f32) -> f32 { return a + b; }

fn kernel(group: u32, local: u32) {
  let member = local / STRIDE % MEMBERS;
  let own_line = group * TEAMS + {% if STRIDED %}local % TEAMS{% else %}local / MEMBERS{% endif %};
  let busy = own_line < u.lines;
  let line = min(own_line, u.lines - 1u);
  {% if STREAMS %}
  const QUADS = {{ QUADS }}u;
  {% set EACH_TURN = "for (var turn = 0u; turn * 4u * MEMBERS < u.size; turn += QUADS) {" %}
  {% else %}
  const turn = 0u;
  {% set EACH_TURN = "{" %}
  {% endif %}
  let origin = origin_of(line);
  {% for q in range(QUADS) %}
  var x{{ q }} = {% if STREAMS %}vec4f(){% else %}values_at(place_of(line, member, {{ q }}u)){% endif %};
  {% endfor %}

  var centre = 0.0;
  {% if CENTRED %}
  var part = NO_CENTRE;
  {{ EACH_TURN }}
    {% for q in range(QUADS) %}
    let place{{ q }} = place_of(line, member, turn + {{ q }}u);
    {% if STREAMS %}
    x{{ q }} = values_at(place{{ q }});
    {% endif %}
    let terms{{ q }} = select(vec4f(NO_CENTRE), x{{ q }} - origin, place{{ q }}.inside);
    part = meet(part, meet(meet(terms{{ q }}.x, terms{{ q }}.y), meet(terms{{ q }}.z, terms{{ q }}.w)));
    {% endfor %}
    {% for q in range(QUADS * WRITES_sum) %}
    if (busy) { write_sum(place{{ q }}, x{{ q }}); }
    {% endfor %}
  }
  centre = centre_of(team_centre(part, local, member));
  {% endif %}

  var sums = vec4f();
  {{ EACH_TURN }}
    {% for q in range(QUADS) %}
    let place{{ q }} = place_of(line, member, turn + {{ q }}u);
    x{{ q }} = held({% if STREAMS %}values_at(place{{ q }}){% else %}x{{ q }}{% endif %} - origin - centre);
    sums += select(vec4f(), spread_terms(x{{ q }}), place{{ q }}.inside);
    {% endfor %}
  }
  let spread = spread_of(team_sum((sums.x + sums.y) + (sums.z + sums.w), local, member));
  if (!busy) { return; }

  {% if WRITES_y %}
  {{ EACH_TURN }}
    {% for q in range(QUADS) %}
    let place{{ q }} = place_of(line, member, turn + {{ q }}u);
    let y{{ q }} = result({% if STREAMS %}held(values_at(place{{ q }}) - origin - centre){% else %}x{{ q }}{% endif %}, spread, place{{ q }});
    {% endfor %}
    {% for q in range(QUADS) %}
    write_y(place{{ q }}, y{{ q }});
    {% endfor %}
  }
  {% endif %}
  {% if WRITES_mean %}
  if (member == 0u) { store_mean(line, origin + centre); }
  {% endif %}
  {% if WRITES_inverse %}
  if (member == 0u) { store_inverse(line, spread); }
  {% endif %}
}
