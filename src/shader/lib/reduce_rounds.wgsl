// Combines the values of a team of threads, in a fixed order. The includer defines `Total`,
// `combine`, and `put_total` and `get_total` on THREADS places in workgroup memory. Eight values
// meet in each round, because a barrier costs more than a load.

// The whole workgroup calls this, with one `members` and `stride`. A team's members sit `stride`
// threads apart, and member 0 gets the result. Put a barrier between two calls.
fn workgroup_reduce(mine: Total, local: u32, member: u32, members: u32, stride: u32) -> Total {
  var total = mine;
  var left = members;
  while (left > 1u) {
    let kept = (left + 7u) / 8u;
    if (member >= kept && member < left) {
      put_total(local, total);
    }
    workgroupBarrier();
    if (member < kept) {
      {% for i in range(7) %}
      if (member + {{ i + 1 }}u * kept < left) {
        total = combine(total, get_total(local + {{ i + 1 }}u * kept * stride));
      }
      {% endfor %}
    }
    left = kept;
  }
  return total;
}
