// Puts the results for one slab of W, [M, slab], among the columns of Y, and adds the bias.
fn kernel(group: u32, local: u32) {
  let i = (group * THREADS + local) * {{ 4 if ALIGNED else 1 }}u;
  let column = u.first + i % u.slab;
  if (i <= u.part_last && column < u.n) {
    {% set WIDTH = 4 if ALIGNED %}
    store{{ WIDTH }}_y(i / u.slab * u.n + column, load{{ WIDTH }}_part(i){% if BIAS %} + load{{ WIDTH }}_bias(column){% endif %});
  }
}
