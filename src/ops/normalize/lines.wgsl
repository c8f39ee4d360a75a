// A team of threads normalises one line, in three steps: its centre, its spread about the
// centre, and the results. Each thread holds QUADS quads in registers from the first step to the
// last, unless the line STREAMS through them in every step.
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

// Rounds take turns with the two halves, so each needs only one barrier.
var<workgroup> shared_values: array<f32, 2u * THREADS>;
var<private> side: u32;

// Every member gets its team's sum, or what `meet` makes of the values, the same to the bit. Eight
// values meet in each round. A team's members sit `stride` threads apart.
fn team_total(mine: f32, sums: bool, local: u32, member: u32, stride: u32) -> f32 {
  var total = mine;
  for (var apart = 1u; apart < u.members; apart *= 8u) {
    side = THREADS - side;
    shared_values[side + local] = total;
    workgroupBarrier();
    let last = (u.members - 1u) & (7u * apart);
    let first = side + local - (member & last) * stride;
    total = shared_values[first];
    {% for way in range(7) %}
    {% if way == 1 or way == 3 %}
    if (last > {{ way }}u * apart) {
    {% endif %}
    let other{{ way }} = shared_values[first + {{ way + 1 }}u * apart * stride];
    total = select(meet(total, other{{ way }}), total + other{{ way }}, sums);
    {% endfor %}
    }}
  }
  return total;
}

fn kernel(group: u32, local: u32) {
  // Along a middle axis, neighbouring threads take neighbouring lines. Both counts are powers of two.
  {% if STRIDED %}
  let stride = u.teams;
  let member = local >> firstLeadingBit(u.teams);
  let own_line = group * u.teams + (local & (u.teams - 1u));
  {% else %}
  let stride = 1u;
  let member = local & (u.members - 1u);
  let own_line = group * u.teams + (local >> firstLeadingBit(u.members));
  {% endif %}
  let busy = own_line < u.lines;
  let line = min(own_line, u.lines - 1u);
  {% if STREAMS %}
  const QUADS = {{ QUADS }}u;
  {% set EACH_TURN = "for (var turn = 0u; turn * 4u * u.members < u.size; turn += QUADS) {" %}
  {% else %}
  const turn = 0u;
  {% set EACH_TURN = "{" %}
  {% endif %}
  let origin = origin_of(line);
  {% for q in range(QUADS) %}
  var x{{ q }} = {% if STREAMS %}vec4f(){% else %}values_at(place_of(line, member, {{ q }}u)){% endif %};
  {% endfor %}

  // A streamed Softmax sums as it looks for the maximum, which saves reading the line once more.
  {% set RUNNING = STREAMS and SOFTMAX and not LOG %}
  var sums = vec4f();
  var centre = 0.0;
  {% if CENTRED %}
  var part = NO_CENTRE;
  {{ EACH_TURN }}
    {% if RUNNING %}
    let before = part;
    {% endif %}
    {% for q in range(QUADS) %}
    let place{{ q }} = place_of(line, member, turn + {{ q }}u);
    {% if STREAMS %}
    x{{ q }} = values_at(place{{ q }});
    {% endif %}
    let terms{{ q }} = select(vec4f(NO_CENTRE), x{{ q }} - origin, place{{ q }}.inside);
    part = meet(part, meet(meet(terms{{ q }}.x, terms{{ q }}.y), meet(terms{{ q }}.z, terms{{ q }}.w)));
    {% endfor %}
    {% if RUNNING %}
    sums *= decay(before - part);
    {% for q in range(QUADS) %}
    sums += select(vec4f(), decay4(x{{ q }} - part), place{{ q }}.inside);
    {% endfor %}
    {% endif %}
    {% for q in range(QUADS * WRITES_sum) %}
    if (busy) { write_sum(place{{ q }}, x{{ q }}); }
    {% endfor %}
  }
  centre = centre_of(team_total(part, false, local, member, stride));
  {% endif %}

  {% if LOG %}
  var peaks = 0.0;
  {% endif %}
  {% if RUNNING %}
  sums *= decay(part - centre);
  {% else %}
  {{ EACH_TURN }}
    {% for q in range(QUADS) %}
    let place{{ q }} = place_of(line, member, turn + {{ q }}u);
    x{{ q }} = held({% if STREAMS %}values_at(place{{ q }}){% else %}x{{ q }}{% endif %} - origin - centre);
    sums += select(vec4f(), spread_terms(x{{ q }}), place{{ q }}.inside);
    {% if LOG %}
    peaks += dot(vec4f(peaks_in(x{{ q }})), vec4f(place{{ q }}.inside));
    {% endif %}
    {% endfor %}
  }
  {% endif %}
  var total = team_total((sums.x + sums.y) + (sums.z + sums.w), true, local, member, stride);
  {% if LOG %}
  // Chosen rather than added, so that no compiler moves the 1 into the sum.
  peaks = team_total(peaks, true, local, member, stride);
  total = select(total + (peaks - 1.0), total, peaks == 1.0);
  {% endif %}
  let spread = spread_of(total);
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
