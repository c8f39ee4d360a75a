{# Defines `workgroup_scan` for values of `type`, which the function `combine` joins. #}
{% macro workgroup_scan(type, combine, identity) %}
var<workgroup> shared_prefixes: array<{{ type }}, THREADS>;
struct Scanned { before: {{ type }}, total: {{ type }} }

// Of `count` threads that sit `stride` apart, combines the values of those before this one, whose
// `index` among them is given, and of all. The order is fixed. Four values meet in each round,
// because a barrier costs more than a load. The whole workgroup calls this, with one `count`.
fn workgroup_scan(mine: {{ type }}, local: u32, index: u32, count: u32, stride: u32) -> Scanned {
  if (count == 1u) { return Scanned({{ identity }}, mine); }
  var prefix = mine;
  workgroupBarrier();
  shared_prefixes[local] = prefix;
  workgroupBarrier();
  for (var span = 1u; span < count; span *= 4u) {
    {% for i in range(1, 4) %}
    if (index >= {{ i }}u * span) { prefix = {{ combine }}(shared_prefixes[local - {{ i }}u * span * stride], prefix); }
    {% endfor %}
    workgroupBarrier();
    shared_prefixes[local] = prefix;
    workgroupBarrier();
  }
  let before = select({{ identity }}, shared_prefixes[local - min(index, 1u) * stride], index > 0u);
  return Scanned(before, shared_prefixes[local + (count - 1u - index) * stride]);
}
{% endmacro %}
