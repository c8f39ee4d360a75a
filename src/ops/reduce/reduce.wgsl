// One pass over x as [outer, size, inner], giving [outer, splits, inner]. A workgroup holds several
// teams, and each reduces one split of the axis for a block of columns. Its lanes lie across the
// columns and its members take turns along the axis, so neighbouring threads read neighbouring
// memory whether rows are short or long. Each thread has several loads in flight at once.
//
// The formula defines a `Partial` result, its `IDENTITY` and how two `merge`. It also says how the
// FIRST pass must `prepare` an element, and how the LAST must `finish` a result.
{% include FORMULA %}

{% if ACROSS == 4 %}
alias Total = {% if WORDS == 1 %}vec4<Partial>{% else %}array<Partial, 4>{% endif %};
const NOTHING = Total(IDENTITY, IDENTITY, IDENTITY, IDENTITY);
fn accumulate(a: Total, b: Total) -> Total {
  return Total(merge(a[0], b[0]), merge(a[1], b[1]), merge(a[2], b[2]), merge(a[3], b[3]));
}
{% else %}
alias Total = Partial;
const NOTHING = IDENTITY;
fn accumulate(a: Total, b: Total) -> Total { return merge(a, b); }
{% endif %}

// How the totals of different threads meet.
fn combine(a: Total, b: Total) -> Total { return {% if UNBIASED_FOLD %}unbiased_product{% else %}accumulate{% endif %}(a, b); }

{% if SUBGROUPS %}
{% if UNBIASED_FOLD %}
{% set ACROSS_SUBGROUP = "unbiased_subgroup_product" %}
{% else %}
{% set ACROSS_SUBGROUP = "subgroup_merge" %}
{% endif %}
var<workgroup> shared_totals: array<Total, THREADS>;

// Right for any size of subgroup, and any way that threads are dealt into them.
fn fold_workgroup(mine: Total, local: u32) -> Total {
  let leader = subgroupMin(local);
  shared_totals[local] = select(IDENTITY, {{ ACROSS_SUBGROUP }}(mine), local == leader);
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
  return {{ ACROSS_SUBGROUP }}(total);
}
{% else %}
{% include "shader/lib/workgroup_reduce.wgsl" %}
{% endif %}

{% if not FIRST %}
fn prepare(partial: Partial, position: u32) -> Partial { return partial; }
{% endif %}
{% if not LAST %}
fn finish(partial: Partial) -> Partial { return partial; }
{% endif %}

// A RAGGED row is read in the quads that it overlaps, so each element counts or not by itself.
alias Inside = {% if RAGGED %}vec4<bool>{% else %}bool{% endif %};

{% if ALONG * ACROSS == 4 and not EMPTY %}
alias Loaded = Vec4_x;
fn load(i: u32) -> Loaded { return load4_x(i); }
fn total_of(quad: Loaded, position: u32, inside: Inside) -> Total {
  {% for k in range(4) %}
  let partial{{ k }} = prepare(quad[{{ k }}], position{% if ALONG == 4 %} + {{ k }}u{% endif %});
  {% endfor %}
  {% if RAGGED %}
  {% for k in range(4) %}
  let own{{ k }} = select(IDENTITY, partial{{ k }}, inside[{{ k }}]);
  {% endfor %}
  return merge(merge(own0, own1), merge(own2, own3));
  {% elif ALONG == 4 %}
  return select(IDENTITY, merge(merge(partial0, partial1), merge(partial2, partial3)), inside);
  {% else %}
  return Total({% for k in range(4) %}select(IDENTITY, partial{{ k }}, inside), {% endfor %});
  {% endif %}
}
{% elif not EMPTY %}
{% if WORDS == 4 and not FIRST %}
alias Loaded = Partial;
fn load(i: u32) -> Loaded { return load4_x(4u * i); }
{% else %}
alias Loaded = Element_x;
fn load(i: u32) -> Loaded { return load_x(i); }
{% endif %}
fn total_of(loaded: Loaded, position: u32, inside: bool) -> Total {
  return select(IDENTITY, prepare(loaded, position), inside);
}
{% endif %}

{% if DRIFTS %}
{% include "reduce/drift.wgsl" %}
{% endif %}

// `left` columns remain from `i` on.
fn store(i: u32, left: u32, total: Total) {
  {% if RAGGED_ACROSS %}
  {% for k in range(4) %}
  if (left > {{ k }}u) { store_y(i + {{ k }}u, finish(total[{{ k }}])); }
  {% endfor %}
  {% elif ACROSS == 4 %}
  store4_y(i, Vec4_y(finish(total[0]), finish(total[1]), finish(total[2]), finish(total[3])));
  {% elif WORDS == 4 and not LAST %}
  store4_y(4u * i, total);
  {% else %}
  store_y(i, finish(total));
  {% endif %}
}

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

  var total = NOTHING;
  {% if not EMPTY %}
  if (busy) {
    let outer = line / u.splits;
    let begin = (line - outer * u.splits) * u.share;
    let end = min(begin + u.share, u.size);
    let first = outer * u.size * inner + column;
    let before = {% if RAGGED %}first & 3u{% else %}0u{% endif %};
    let turn = u.members * {{ ALONG }}u;
    {% if DRIFTS %}
    var drift = Total(0.0);
    {% endif %}
    {% set UNROLL = 4 + 4 * (ALONG * ACROSS == 1) %}
    for (var i = begin + member * {{ ALONG }}u; i < end + before; i += {{ UNROLL }}u * turn) {
      {% for j in range(UNROLL) %}
      let reaches{{ j }} = i + {{ j }}u * turn < end + before;
      let value{{ j }} = load(first - before + select(i, i + {{ j }}u * turn, reaches{{ j }}) * inner);
      {% endfor %}
      {% for j in range(UNROLL) %}
      let position{{ j }} = i + {{ j }}u * turn - before;
      {% if RAGGED %}
      let inside{{ j }} = position{{ j }} - begin + vec4u(0u, 1u, 2u, 3u) < vec4u(end - begin);
      {% else %}
      let inside{{ j }} = reaches{{ j }};
      {% endif %}
      total = accumulate(total, total_of(value{{ j }}, position{{ j }}, inside{{ j }}));
      {% if DRIFTS %}
      drift = drifted(drift, value{{ j }}, inside{{ j }});
      {% endif %}
      {% endfor %}
    }
    {% if DRIFTS %}
    total = without_bias(total, drift, u.share / u.members + 4u);
    {% endif %}
  }
  {% endif %}

  {% if SUBGROUPS %}
  total = fold_workgroup(total, local);
  {% else %}
  // Threads left over after the last team stay out of the fold.
  total = workgroup_reduce(total, local, select(u.members, member, team < u.teams), u.members, u.lanes);
  {% endif %}
  if (busy && member == 0u) {
    store(line * inner + column, inner - column, total);
  }
}
