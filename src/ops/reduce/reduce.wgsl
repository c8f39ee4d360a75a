// One pass over x as [outer, size, inner], giving [outer, splits, inner]. A workgroup takes several
// jobs, and each reduces one split of the axis for a block of columns. A job's threads lie side by
// side across the columns and are interleaved along the axis, so neighbouring threads read
// neighbouring memory whether rows are short or long. Each thread has several loads in flight.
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
fn combine(a: Total, b: Total) -> Total { return {{ "unbiased_product" if UNBIASED_COMBINE else "accumulate" }}(a, b); }

{% if SUBGROUPS %}
{% set ACROSS_SUBGROUP = "unbiased_subgroup_product" if UNBIASED_COMBINE else "subgroup_merge" %}
var<workgroup> shared_totals: array<Total, THREADS>;

// Right for any size of subgroup, and any way that threads are dealt into them.
fn reduce_by_subgroups(mine: Total, local: u32) -> Total {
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
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce %}
{{ workgroup_reduce("Total", "combine") }}
{% endif %}

{% if not FIRST %}
fn prepare(partial: Partial, position: u32) -> Partial { return partial; }
{% endif %}
{% if not LAST %}
fn finish(partial: Partial) -> Partial { return partial; }
{% endif %}

// An UNALIGNED row is read in the vec4s that it overlaps, so each element counts or not by itself.
alias Inside = {% if UNALIGNED %}vec4<bool>{% else %}bool{% endif %};

{% if ALONG * ACROSS == 4 and not EMPTY %}
alias Loaded = Vec4_x;
fn load(i: u32) -> Loaded { return load4_x(i); }
fn total_of(loaded: Loaded, position: u32, inside: Inside) -> Total {
  {% for k in range(4) %}
  let partial{{ k }} = prepare(loaded[{{ k }}], position{% if ALONG == 4 %} + {{ k }}u{% endif %});
  {% endfor %}
  {% if UNALIGNED %}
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

{% if COMPENSATED %}
{% include "reduce/compensation.wgsl" %}
{% endif %}

// `left` columns remain from `i` on.
fn store(i: u32, left: u32, total: Total) {
  {% if UNALIGNED_ACROSS %}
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
  let place = local / u.column_threads;
  let inner = u.inner;
  {% endif %}
  let job_in_group = place / u.axis_threads;
  let axis_thread = place - job_in_group * u.axis_threads;
  let job = group * u.jobs_per_group + job_in_group;
  {% if ROWS %}
  let y_row = job;
  let column = 0u;
  {% else %}
  let y_row = job / u.blocks;
  let column = ((job - y_row * u.blocks) * u.column_threads + local - place * u.column_threads) * {{ ACROSS }}u;
  {% endif %}
  let busy = job_in_group < u.jobs_per_group && job < u.jobs && column < inner;

  var total = NOTHING;
  {% if not EMPTY %}
  if (busy) {
    let outer = y_row / u.splits;
    let begin = (y_row - outer * u.splits) * u.share;
    let end = min(begin + u.share, u.size);
    let first = outer * u.size * inner + column;
    let before = {% if UNALIGNED %}first & 3u{% else %}0u{% endif %};
    let stride = u.axis_threads * {{ ALONG }}u;
    {% if COMPENSATED %}
    var compensation = Total(0.0);
    {% endif %}
    {% set UNROLL = 8 if ALONG * ACROSS == 1 else 4 %}
    for (var i = begin + axis_thread * {{ ALONG }}u; i < end + before; i += {{ UNROLL }}u * stride) {
      {% for j in range(UNROLL) %}
      let reaches{{ j }} = i + {{ j }}u * stride < end + before;
      let value{{ j }} = load(first - before + select(i, i + {{ j }}u * stride, reaches{{ j }}) * inner);
      {% endfor %}
      {% for j in range(UNROLL) %}
      let position{{ j }} = i + {{ j }}u * stride - before;
      {% if UNALIGNED %}
      let inside{{ j }} = position{{ j }} - begin + vec4u(0u, 1u, 2u, 3u) < vec4u(end - begin);
      {% else %}
      let inside{{ j }} = reaches{{ j }};
      {% endif %}
      total = accumulate(total, total_of(value{{ j }}, position{{ j }}, inside{{ j }}));
      {% if COMPENSATED %}
      compensation = compensate(compensation, value{{ j }}, inside{{ j }});
      {% endif %}
      {% endfor %}
    }
    {% if COMPENSATED %}
    total = without_bias(total, compensation, u.share / u.axis_threads + 4u);
    {% endif %}
  }
  {% endif %}

  {% if SUBGROUPS %}
  total = reduce_by_subgroups(total, local);
  {% else %}
  // Threads left over after the last job stay out of the reduction.
  total = workgroup_reduce(total, local, select(u.axis_threads, axis_thread, job_in_group < u.jobs_per_group), u.axis_threads, u.column_threads);
  {% endif %}
  if (busy && axis_thread == 0u) {
    store(y_row * inner + column, inner - column, total);
  }
}
