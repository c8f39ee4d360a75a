// A team of threads normalises one line, in three steps: its centre, its spread about the
// centre, and the results. Each thread holds QUADS quads in registers from the first step to the
// last, unless the line STREAMS through them in every step.
{% include "shader/lib/real.wgsl" %}
{% include "normalize/access.wgsl" %}
{% if LOG %}
{% include "shader/lib/exponential.wgsl" %}
{% endif %}
{% if SOFTMAX %}
{% include "normalize/softmax.wgsl" %}
{% else %}
{% include "normalize/layer.wgsl" %}
{% endif %}
{% include "normalize/team.wgsl" %}

fn kernel(group: u32, local: u32) {
  // Along a middle axis, neighbouring threads take neighbouring lines. Both counts are powers of two.
  {% if STRIDED %}
  let team = local & (u.teams - 1u);
  let member = local >> u.teams_log2;
  {% else %}
  let team = local >> u.members_log2;
  let member = local & (u.members - 1u);
  {% endif %}
  let seat = {% if STRIDED %}team * u.members + member{% else %}local{% endif %};
  let own_line = group * u.teams + team;
  let busy = own_line < u.lines;
  let line = min(own_line, u.lines - 1u);
  {% set BACKWARDS = 0 %}
  let origin = origin_of(line);
  {% for q in range(QUADS) %}
  var x{{ q }} = {% if STREAMS %}vec4f(){% else %}values_at(place_of(line, member, {{ q }}u, false)){% endif %};
  {% endfor %}

  // A streamed Softmax sums as it looks for the maximum, which saves reading the line once more.
  {% set RUNNING = STREAMS and SOFTMAX and not LOG %}
  var sum = 0.0;
  // Exponentials may lose a NaN, so what goes into them is summed too.
  var probe = vec4f();
  var centre = 0.0;
  {% if CENTRED %}
  var part = NO_CENTRE;
  {% for stretch in range(1 + STREAMS) %}
  {% include "normalize/turn.wgsl" %}
    {% if RUNNING %}
    let before = part;
    {% endif %}
    {% for q in range(COUNT) %}
    part = meet(part, centre_part(x{{ q }} - origin, place{{ q }}));
    {% endfor %}
    {% if RUNNING %}
    sum *= decay(before - part);
    {% for q in range(COUNT) %}
    probe += x{{ q }} - part;
    sum += sum_inside(decay4(x{{ q }} - part), place{{ q }});
    {% endfor %}
    {% endif %}
    {% for q in range(COUNT * WRITES_sum) %}
    if (busy) { write_sum(place{{ q }}, x{{ q }}); }
    {% endfor %}
  }
  {% endfor %}
  centre = centre_of(team_total(part, 0u, seat));
  {% endif %}

  {% if LOG %}
  var peaks = 0.0;
  {% endif %}
  {% if RUNNING %}
  sum *= decay(part - centre);
  {% else %}
  {% for stretch in range(1 + STREAMS) %}
  {% include "normalize/turn.wgsl" %}
    {% for q in range(COUNT) %}
    let centred{{ q }} = x{{ q }} - origin - centre;
    probe += centred{{ q }};
    x{{ q }} = held(centred{{ q }});
    sum += sum_inside(spread_terms(x{{ q }}), place{{ q }});
    {% if LOG %}
    peaks += sum_inside(vec4f(peaks_in(x{{ q }})), place{{ q }});
    {% endif %}
    {% endfor %}
  }
  {% endfor %}
  {% endif %}
  {% if SOFTMAX %}
  sum = keep_nan((probe.x + probe.y) + (probe.z + probe.w), sum);
  {% endif %}
  var total = team_total(sum, 1u, seat);
  {% if LOG %}
  // Chosen rather than added, so that no compiler moves the 1 into the sum.
  peaks = team_total(peaks, 2u, seat);
  total = select(total + (peaks - 1.0), total, peaks == 1.0);
  {% endif %}
  let spread = spread_of(total);
  if (!busy) { return; }

  // A stream goes backwards now, so that it starts with what the cache still holds.
  {% set BACKWARDS = 1 %}
  {% if WRITES_y %}
  {% for stretch in range(1 + STREAMS) %}
  {% include "normalize/turn.wgsl" %}
    {% for q in range(COUNT) %}
    let y{{ q }} = result({% if STREAMS %}held(x{{ q }} - origin - centre){% else %}x{{ q }}{% endif %}, spread, place{{ q }});
    {% endfor %}
    {% for q in range(COUNT) %}
    write_y(place{{ q }}, y{{ q }});
    {% endfor %}
  }
  {% endfor %}
  {% endif %}
  {% if WRITES_mean %}
  if (member == 0u) { store_mean(line, origin + centre); }
  {% endif %}
  {% if WRITES_inverse %}
  if (member == 0u) { store_inverse(line, spread); }
  {% endif %}
}
