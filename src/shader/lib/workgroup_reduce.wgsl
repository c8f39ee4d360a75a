{# Defines `workgroup_reduce` for values of `type`, which the function `combine` joins. The functions
   `put(i, value)` and `get(i)` reach THREADS slots of workgroup memory. #}
{% macro workgroup_reduce_in(type, combine, put, get) %}
// Combines the values of `count` threads that sit `stride` apart, in a fixed order, for the thread
// whose `index` among them is 0. Eight values meet in each round, because a barrier costs more than
// a load. The whole workgroup calls this, with one `count` and `stride`, and with a barrier between
// two calls.
fn workgroup_reduce(mine: {{ type }}, local: u32, index: u32, count: u32, stride: u32) -> {{ type }} {
  var total = mine;
  var left = count;
  while (left > 1u) {
    let kept = (left + 7u) / 8u;
    if (index >= kept && index < left) {
      {{ put }}(local, total);
    }
    workgroupBarrier();
    if (index < kept) {
      {% for i in range(1, 8) %}
      if (index + {{ i }}u * kept < left) {
        total = {{ combine }}(total, {{ get }}(local + {{ i }}u * kept * stride));
      }
      {% endfor %}
    }
    left = kept;
  }
  return total;
}
{% endmacro %}

{# The same, with workgroup memory of its own. #}
{% macro workgroup_reduce(type, combine) %}
var<workgroup> shared_totals: array<{{ type }}, THREADS>;
fn put_total(i: u32, total: {{ type }}) { shared_totals[i] = total; }
fn get_total(i: u32) -> {{ type }} { return shared_totals[i]; }
{{ workgroup_reduce_in(type, combine, put="put_total", get="get_total") }}
{% endmacro %}
