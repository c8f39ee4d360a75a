{# Defines `row_reduce` for a kernel that takes TOTALS totals. The function `first` combines
   the values of the first, and the others are sums. add_row_reduce gives the parameters. #}
{% macro row_reduce(first) %}
// Each total has slots of its own, so that a round needs only one barrier.
var<workgroup> slots: array<array<array<f32, 4>, {{ SLOT_VEC4S }}>, {{ TOTALS }}>;

fn join(a: f32, b: f32, sums: bool) -> f32 { return select({{ first }}(a, b), a + b, sums); }

fn join_pairs(which: u32, at: u32, sums: bool) -> vec2f {
  let four = slots[which][at];
  return vec2f(join(four[0], four[1], sums), join(four[2], four[3], sums));
}

// Gives every thread of a row its total number `which`, the same to the bit. A row's threads have
// neighbouring slots. Eight values meet in each round: they lie side by side, for two wide loads.
fn row_reduce(mine: f32, which: u32, slot: u32) -> f32 {
  let sums = which > 0u;
  var total = mine;
  {{ rounds(apart=1, start=0) }}
  return total;
}
{% endmacro %}

{# The round for threads that are `apart`, in the slots from `start` on, and then the later rounds. #}
{% macro rounds(apart, start) %}
if (u.threads_per_row > {{ apart }}u) {
  let at = {{ start }}u + slot / {{ apart }}u;
  if ((slot & {{ apart - 1 }}u) == 0u) { slots[which][at / 4u][at & 3u] = total; }
  workgroupBarrier();
  let pairs = join_pairs(which, at / 4u, sums);
  total = select(pairs.x, pairs.y, (at & 2u) != 0u);
  if (u.threads_per_row > {{ 2 * apart }}u) { total = join(pairs.x, pairs.y, sums); }
  if (u.threads_per_row > {{ 4 * apart }}u) {
    let others = join_pairs(which, (at / 4u) ^ 1u, sums);
    total = join(total, join(others.x, others.y, sums), sums);
  }
  {% if THREADS > 8 * apart %}
  {{ rounds(8 * apart, start + max(THREADS // apart, 8)) }}
  {% endif %}
}
{% endmacro %}
