// A workgroup finds the maximum of one split of a row, and the sum of the exponentials below it.
// It reads the tensor's own vec4s, wherever the row starts.
{% from "normalize/row_reduce.wgsl" import row_reduce %}
{% include "shader/lib/real.wgsl" %}
{% include "normalize/maximum.wgsl" %}
{{ row_reduce(first="combine") }}

fn sum_of(values: vec4f) -> f32 { return (values.x + values.y) + (values.z + values.w); }

fn kernel(group: u32, local: u32) {
  let row = group / u.splits;
  let split = group - row * u.splits;
  let start = row * u.size;
  let end = start + u.size;
  let vec4s_start = (start + 3u) & ~3u;
  let vec4s_end = end & ~3u;

  // Two threads of the first split take what lies before and after the row's whole vec4s.
  let rim = select(start & ~3u, vec4s_end, local == 1u) + vec4u(0u, 1u, 2u, 3u);
  let within = select(rim - start < vec4u(vec4s_start - start), rim < vec4u(end), vec4(local == 1u));
  let first = select(vec4f(flip_sign(infinity(), SIGN_BIT)), load4_x(rim.x), within & vec4(split == 0u && local < 2u));
  var partial = combine(IDENTITY, largest(first));
  var sum = sum_of(decay4(first - partial));
  // Exponentials may lose a NaN, so what goes into them is summed too.
  var probe = first - partial;

  let begin = vec4s_start + split * u.share;
  let stop = min(begin + u.share, vec4s_end);
  for (var i = begin + local * 4u; i < stop; i += {{ VEC4S * 4 }}u * THREADS) {
    let before = partial;
    {% for v in range(VEC4S) %}
    let i{{ v }} = i + {{ v * 4 }}u * THREADS;
    let x{{ v }} = load4_x(min(i{{ v }}, stop - 4u));
    partial = combine(partial, largest(x{{ v }}));
    {% endfor %}
    sum *= decay(before - partial);
    {% for v in range(VEC4S) %}
    probe += x{{ v }} - partial;
    sum += select(0.0, sum_of(decay4(x{{ v }} - partial)), i{{ v }} < stop);
    {% endfor %}
  }

  let maximum = row_reduce(partial, 0u, local);
  let total = row_reduce(keep_nan(sum_of(probe), sum * decay(partial - maximum)), 1u, local);
  if (local < 2u) { store_sums(group * 2u + local, select(maximum, total, local == 1u)); }
}
