// Some threads merge the partial moments of one group, and write the result for each of its channels.
{% from "standardize/combine.wgsl" import moments_of %}
{{ moments_of("f32") }}

fn kernel(group: u32, local: u32) {
  let statistic = (group * THREADS + local) / u.members;
  let index = local % u.members;
  let first = (statistic / u.groups * u.outer * u.groups + statistic % u.groups) * u.inner;
  var mine = Moments();
  for (var i = index; i < u.outer * u.inner; i += u.members) {
    let partial = load4_partials((first + i / u.inner * u.groups * u.inner + i % u.inner) * 4u);
    mine = combine(mine, Moments(partial.x, partial.y, partial.z));
  }
  mine = workgroup_reduce(mine, local, index, u.members, 1u);
  if (index == 0u) { put_total(local, mine); }
  workgroupBarrier();
  let total = get_total(local - index);
  for (var channel = index; channel < u.group && statistic < u.statistics; channel += u.members) {
    store_mean(statistic * u.group + channel, total.mean);
    store_variance(statistic * u.group + channel, total.squares / total.count);
  }
}
