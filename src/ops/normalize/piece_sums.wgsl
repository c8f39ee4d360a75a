// A workgroup finds the maximum of one piece of a line, and the sum of the exponentials below it.
// It reads the tensor's own quads, wherever the line starts.
{% include "shader/lib/real.wgsl" %}
{% include "normalize/maximum.wgsl" %}
{% include "normalize/team.wgsl" %}

fn sum_of(values: vec4f) -> f32 { return (values.x + values.y) + (values.z + values.w); }

fn kernel(group: u32, local: u32) {
  let line = group / u.pieces;
  let piece = group - line * u.pieces;
  let start = line * u.size;
  let end = start + u.size;
  let quads_start = (start + 3u) & ~3u;
  let quads_end = end & ~3u;

  // Two threads of the first piece take what lies before and after the line's whole quads.
  let rim = select(start & ~3u, quads_end, local == 1u) + vec4u(0u, 1u, 2u, 3u);
  let within = select(rim - start < vec4u(quads_start - start), rim < vec4u(end), vec4(local == 1u));
  let first = select(vec4f(flip_sign(infinity(), SIGN_BIT)), load4_x(rim.x), within & vec4(piece == 0u && local < 2u));
  var part = meet(NO_CENTRE, largest(first));
  var sum = sum_of(decay4(first - part));
  // Exponentials may lose a NaN, so what goes into them is summed too.
  var probe = first - part;

  let begin = quads_start + piece * u.share;
  let stop = min(begin + u.share, quads_end);
  for (var i = begin + local * 4u; i < stop; i += {{ QUADS * 4 }}u * THREADS) {
    let before = part;
    {% for q in range(QUADS) %}
    let i{{ q }} = i + {{ q * 4 }}u * THREADS;
    let x{{ q }} = load4_x(min(i{{ q }}, stop - 4u));
    part = meet(part, largest(x{{ q }}));
    {% endfor %}
    sum *= decay(before - part);
    {% for q in range(QUADS) %}
    probe += x{{ q }} - part;
    sum += select(0.0, sum_of(decay4(x{{ q }} - part)), i{{ q }} < stop);
    {% endfor %}
  }

  let maximum = team_total(part, 0u, local);
  let total = team_total(keep_nan(sum_of(probe), sum * decay(part - maximum)), 1u, local);
  if (local < 2u) { store_sums(group * 2u + local, select(maximum, total, local == 1u)); }
}
