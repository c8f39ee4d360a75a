// A tile of threads, `across` by `down`, takes the moments of some columns in one split of a
// matrix's rows. A column is LANES neighbouring elements, which one load takes.
{% from "standardize/combine.wgsl" import moments_of %}
{{ moments_of("vec4f") }}

fn values_at(i: u32) -> vec4f { return {{ "load4_x(i * 4u)" if LANES == 4 else "vec4f(load_x(i))" }}; }

fn kernel(group: u32, local: u32) {
  let tile_size = u.across * u.down;
  let tile = (group * THREADS + local) / tile_size;
  let index = local % tile_size / u.across;
  let column = tile % u.strips * u.across + local % u.across;
  let part = tile / u.strips;
  let matrix = part / u.splits;
  let begin = (part - matrix * u.splits) * u.share;
  let busy = matrix < u.matrices && column < u.columns;
  let end = select(0u, min(begin + u.share, u.rows), busy);

  var mine = Moments();
  for (var row = begin + index; row < end; row += 4u * u.down) {
    {% for j in range(4) %}
    let x{{ j }} = values_at((matrix * u.rows + min(row + {{ j }}u * u.down, end - 1u)) * u.columns + column);
    {% endfor %}
    {% for j in range(4) %}
    if (row + {{ j }}u * u.down < end) { mine = combine(mine, Moments(x{{ j }}, vec4f(), 1.0)); }
    {% endfor %}
  }
  var total = workgroup_reduce(mine, local, index, u.down, u.across);
  if (!busy || index > 0u) { return; }

  {% if JOINS_LANES and LANES == 4 %}
  total = combine(total, Moments(total.mean.yxwz, total.squares.yxwz, total.count));
  total = combine(total, Moments(total.mean.zwxy, total.squares.zwxy, total.count));
  {% endif %}
  {% set RESULTS = 1 if JOINS_LANES else LANES %}
  {% for j in range(RESULTS) %}
  store4_partials(((part * u.columns + column) * {{ RESULTS }}u + {{ j }}u) * 4u, vec4f(total.mean[{{ j }}], total.squares[{{ j }}], total.count, 0.0));
  {% endfor %}
}
