// One pass over x as [outer, size, inner], giving [outer, splits, inner]. A workgroup holds several
// teams, and each reduces one split of the axis for a block of columns. Its lanes lie across the
// columns and its members take turns along the axis, so neighbouring threads read neighbouring
// memory whether rows are short or long. Each thread has several loads in flight at once.
alias Total = {% if ACROSS == 4 %}Quad_y{% else %}Element_y{% endif %};
const IDENTITY = Total({{ IDENTITY }});
fn combine(a: Total, b: Total) -> Total { return {{ COMBINE }}; }

{% if SUBGROUPS %}
var<workgroup> shared_totals: array<Total, THREADS>;

// Right for any size of subgroup, and any way that threads are dealt into them.
fn fold_workgroup(mine: Total, local: u32) -> Total {
  let leader = subgroupMin(local);
  shared_totals[local] = select(IDENTITY, {{ SUBGROUP_COMBINE }}(mine), local == leader);
  workgroupBarrier();
  var total = IDENTITY;
  if (leader == 0u) {
    let threads = subgroupAdd(1u);
    for (var i = subgroupExclusiveAdd(1u); i < THREADS; i += 4u * threads) {
      {% for j in range(4) %}
      let at{{ j }} = i + {{ j }}u * threads;
      total = combine(total, select(IDENTITY, shared_totals[at{{ j }} % THREADS], at{{ j }} < THREADS));
      {% endfor %}
    }
  }
  return {{ SUBGROUP_COMBINE }}(total);
}
{% else %}
{% include "shader/fold.wgsl" %}
{% endif %}

{% if not EMPTY %}
fn load(i: u32) -> Total {
  {% if ALONG == 4 %}
  let quad = load4_x(i);
  return combine(combine(quad.x, quad.y), combine(quad.z, quad.w));
  {% else %}
  return load{% if ACROSS == 4 %}4{% endif %}_x(i);
  {% endif %}
}
{% endif %}

fn kernel(group: u32, local: u32) {
  {% if ROWS %}
  let place = local;
  let inner = 1u;
  {% else %}
  let place = local / u.lanes;
  let inner = u.inner;
  {% endif %}
  let team = place / u.members;
  let member = place - team * u.members;
  let job = group * u.teams + team;
  {% if ROWS %}
  let line = job;
  let column = 0u;
  {% else %}
  let line = job / u.blocks;
  let column = ((job - line * u.blocks) * u.lanes + local - place * u.lanes) * {{ ACROSS }}u;
  {% endif %}
  let busy = team < u.teams && job < u.jobs && column < inner;

  var total = IDENTITY;
  {% if not EMPTY %}
  if (busy) {
    let outer = line / u.splits;
    let begin = (line - outer * u.splits) * u.share;
    let end = min(begin + u.share, u.size);
    let first = outer * u.size * inner + column;
    let turn = u.members * {{ ALONG }}u;
    {% set UNROLL = 4 + 4 * (ALONG * ACROSS == 1) %}
    for (var i = begin + member * {{ ALONG }}u; i < end; i += {{ UNROLL }}u * turn) {
      {% for j in range(UNROLL) %}
      let inside{{ j }} = i + {{ j }}u * turn < end;
      let value{{ j }} = load(first + select(i, i + {{ j }}u * turn, inside{{ j }}) * inner);
      {% endfor %}
      {% for j in range(UNROLL) %}
      total = combine(total, select(IDENTITY, value{{ j }}, inside{{ j }}));
      {% endfor %}
    }
  }
  {% endif %}

  {% if SUBGROUPS %}
  total = fold_workgroup(total, local);
  {% else %}
  // Threads left over after the last team stay out of the fold.
  total = fold(total, local, select(u.members, member, team < u.teams), u.members, u.lanes);
  {% endif %}
  if (busy && member == 0u) {
    store{% if ACROSS == 4 %}4{% endif %}_y(line * inner + column, total);
  }
}
