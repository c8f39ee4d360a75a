// Some threads of a workgroup normalise one row, in three sweeps: they find its mean or maximum,
// then the normalizer, and then the results. A row stays in their registers from the first sweep to
// the last, unless it STREAMS through them in each. The file that METHOD names has the arithmetic.
{% from "normalize/row_reduce.wgsl" import row_reduce %}
{% from "normalize/sweep.wgsl" import hold, sweep %}
{% include "shader/lib/real.wgsl" %}
{% include "normalize/row_access.wgsl" %}
{% include METHOD %}
{{ row_reduce(first="combine") }}

{% set part = dict(vec4s=VEC4S, streams=STREAMS, row="row", thread="thread") %}
fn kernel(group: u32, local: u32) {
  // Along a middle axis, neighbouring threads take neighbouring rows. Both counts are powers of two.
  {% if STRIDED %}
  let row_in_group = local & (u.rows_per_group - 1u);
  let thread = local >> u.rows_per_group_log2;
  let slot = row_in_group * u.threads_per_row + thread;
  {% else %}
  let row_in_group = local >> u.threads_per_row_log2;
  let thread = local & (u.threads_per_row - 1u);
  let slot = local;
  {% endif %}
  let own_row = group * u.rows_per_group + row_in_group;
  let busy = own_row < u.rows;
  let row = min(own_row, u.rows - 1u);
  let origin = origin_of(row);
  {{ hold(part) }}

  var sum = 0.0;
  // Exponentials may lose a NaN, so what goes into them is summed too.
  var probe = vec4f();
  var mean_or_max = 0.0;
  {% if ONLINE %}
  // The sum grows while the maximum is sought, which saves reading the row once more.
  var partial = IDENTITY;
  {% call(vec4s) sweep(part) %}
  let before = partial;
  {% for v in vec4s %}
  partial = combine(partial, partial_of(x{{ v }} - origin, place{{ v }}));
  {% endfor %}
  sum *= decay(before - partial);
  {% for v in vec4s %}
  probe += x{{ v }} - partial;
  sum += sum_inside(decay4(x{{ v }} - partial), place{{ v }});
  {% endfor %}
  {% endcall %}
  mean_or_max = mean_or_max_of(row_reduce(partial, 0u, slot));
  sum *= decay(partial - mean_or_max);
  {% else %}

  {% if SUBTRACTS %}
  var partial = IDENTITY;
  {% call(vec4s) sweep(part) %}
  {% for v in vec4s %}
  partial = combine(partial, partial_of(x{{ v }} - origin, place{{ v }}));
  {% endfor %}
  {% for v in vec4s if WRITES.sum else [] %}
  if (busy) { write_sum(place{{ v }}, x{{ v }}); }
  {% endfor %}
  {% endcall %}
  mean_or_max = mean_or_max_of(row_reduce(partial, 0u, slot));
  {% endif %}

  {% if LOG %}
  var peaks = 0.0;
  {% endif %}
  {% call(vec4s) sweep(part) %}
  {% for v in vec4s if WRITES.sum and not SUBTRACTS else [] %}
  if (busy) { write_sum(place{{ v }}, x{{ v }}); }
  {% endfor %}
  {% for v in vec4s %}
  let difference{{ v }} = x{{ v }} - origin - mean_or_max;
  probe += difference{{ v }};
  x{{ v }} = held(difference{{ v }});
  sum += sum_inside(terms_of(x{{ v }}), place{{ v }});
  {% if LOG %}
  peaks += sum_inside(vec4f(peaks_in(x{{ v }})), place{{ v }});
  {% endif %}
  {% endfor %}
  {% endcall %}
  {% endif %}

  {% if SOFTMAX %}
  sum = keep_nan((probe.x + probe.y) + (probe.z + probe.w), sum);
  {% endif %}
  var total = row_reduce(sum, 1u, slot);
  {% if LOG %}
  // Chosen rather than added, so that no compiler moves the 1 into the sum.
  peaks = row_reduce(peaks, 2u, slot);
  total = select(total + (peaks - 1.0), total, peaks == 1.0);
  {% endif %}
  let normalizer = normalizer_of(total);
  if (!busy) { return; }

  {% if WRITES.y %}
  // A stream goes backwards now, so that it starts with what the cache still holds.
  {% call(vec4s) sweep(part, backwards=true) %}
  {% for v in vec4s %}
  let y{{ v }} = result({% if STREAMS %}held(x{{ v }} - origin - mean_or_max){% else %}x{{ v }}{% endif %}, normalizer, place{{ v }});
  {% endfor %}
  {% for v in vec4s %}
  write_y(place{{ v }}, y{{ v }});
  {% endfor %}
  {% endcall %}
  {% endif %}
  {% if WRITES.mean %}
  if (thread == 0u) { store_mean(row, origin + mean_or_max); }
  {% endif %}
  {% if WRITES.inverse %}
  if (thread == 0u) { store_inverse(row, normalizer); }
  {% endif %}
}
