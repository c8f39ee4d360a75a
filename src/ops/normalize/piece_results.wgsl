// Joins the sums of a line's pieces, and writes the quads that start in the line.
{% include "shader/lib/real.wgsl" %}
{% include "normalize/maximum.wgsl" %}

struct Scale { centre: f32, spread: f32 }

fn scale_of(line: u32) -> Scale {
  var centre = NO_CENTRE;
  {% for piece in range(PIECES) %}
  let maximum{{ piece }} = load_sums((line * {{ PIECES }}u + {{ piece }}u) * 2u);
  let sum{{ piece }} = load_sums((line * {{ PIECES }}u + {{ piece }}u) * 2u + 1u);
  centre = meet(centre, maximum{{ piece }});
  {% endfor %}
  var total = 0.0;
  {% for piece in range(PIECES) %}
  total += keep_nan(sum{{ piece }}, sum{{ piece }} * decay(maximum{{ piece }} - centre));
  {% endfor %}
  return Scale(centre, inverse_of(total));
}

fn results(values: vec4f, scale: Scale) -> vec4f { return decay4(values - scale.centre) * scale.spread; }

fn kernel(group: u32, local: u32) {
  let line = group / u.groups_in_line;
  let end = (line + 1u) * u.size;
  let first = ((line * u.size + 3u) & ~3u) + ((group - line * u.groups_in_line) * {{ QUADS }}u * THREADS + local) * 4u;
  {% for q in range(QUADS) %}
  let i{{ q }} = first + {{ q * 4 }}u * THREADS;
  let x{{ q }} = fetch4_x(i{{ q }});
  {% endfor %}
  // The last quad may reach into the next line.
  let last = end & ~3u;
  if (last < end && local == 0u && group == line * u.groups_in_line) {
    let values = load4_x(last);
    let own = last + vec4u(0u, 1u, 2u, 3u) < vec4u(end);
    store4_y(last, select(results(values, scale_of(line + 1u)), results(values, scale_of(line)), own));
  }
  let scale = scale_of(line);
  {% for q in range(QUADS) %}
  if (i{{ q }} + 4u <= end) { store4_y(i{{ q }}, results(decode4_x(x{{ q }}), scale)); }
  {% endfor %}
}
