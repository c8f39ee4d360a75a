// Joins the sums of a row's splits, and writes the vec4s that start in the row.
{% include "shader/lib/real.wgsl" %}
{% include "normalize/maximum.wgsl" %}

struct Scale { maximum: f32, inverse_sum: f32 }

fn scale_of(row: u32) -> Scale {
  var maximum = IDENTITY;
  {% for split in range(SPLITS) %}
  let maximum{{ split }} = load_sums((row * {{ SPLITS }}u + {{ split }}u) * 2u);
  let sum{{ split }} = load_sums((row * {{ SPLITS }}u + {{ split }}u) * 2u + 1u);
  maximum = combine(maximum, maximum{{ split }});
  {% endfor %}
  var total = 0.0;
  {% for split in range(SPLITS) %}
  total += keep_nan(sum{{ split }}, sum{{ split }} * decay(maximum{{ split }} - maximum));
  {% endfor %}
  return Scale(maximum, inverse_of(total));
}

fn results(values: vec4f, scale: Scale) -> vec4f { return decay4(values - scale.maximum) * scale.inverse_sum; }

fn kernel(group: u32, local: u32) {
  let row = group / u.groups_in_row;
  let end = (row + 1u) * u.size;
  let first = ((row * u.size + 3u) & ~3u) + ((group - row * u.groups_in_row) * {{ VEC4S }}u * THREADS + local) * 4u;
  {% for v in range(VEC4S) %}
  let i{{ v }} = first + {{ v * 4 }}u * THREADS;
  let x{{ v }} = fetch4_x(i{{ v }});
  {% endfor %}
  // The last vec4 may reach into the next row.
  let last = end & ~3u;
  if (last < end && local == 0u && group == row * u.groups_in_row) {
    let values = load4_x(last);
    let own = last + vec4u(0u, 1u, 2u, 3u) < vec4u(end);
    store4_y(last, select(results(values, scale_of(row + 1u)), results(values, scale_of(row)), own));
  }
  let scale = scale_of(row);
  {% for v in range(VEC4S) %}
  if (i{{ v }} + 4u <= end) { store4_y(i{{ v }}, results(decode4_x(x{{ v }}), scale)); }
  {% endfor %}
}
