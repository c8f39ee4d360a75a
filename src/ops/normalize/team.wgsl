// Eight values meet in each round. They lie side by side, so that two wide loads take them.
{% set ROUNDS = 1 + (THREADS > 8) + (THREADS > 64) + (THREADS > 512) %}
// One for each total that a kernel takes, so that a round needs only one barrier.
var<workgroup> seats: array<array<array<f32, 4>, {{ SEAT_QUADS }}>, {{ 2 + LOG }}>;

fn join(a: f32, b: f32, sums: bool) -> f32 { return select(meet(a, b), a + b, sums); }

fn join_quad(which: u32, quad: u32, sums: bool) -> vec2f {
  let four = seats[which][quad];
  return vec2f(join(four[0], four[1], sums), join(four[2], four[3], sums));
}

// Every member gets its team's total, the same to the bit: for `which` 0 what `meet` makes of the
// values, and otherwise their sum. A team has neighbouring seats.
fn team_total(mine: f32, which: u32, seat: u32) -> f32 {
  let sums = which > 0u;
  var total = mine;
  {% set APART = 1 %}
  {% set START = 0 %}
  {% for round in range(ROUNDS) %}
  if (u.members > {{ APART }}u) {
    let at = {{ START }}u + seat / {{ APART }}u;
    if ((seat & {{ APART - 1 }}u) == 0u) { seats[which][at / 4u][at & 3u] = total; }
    workgroupBarrier();
    let pairs = join_quad(which, at / 4u, sums);
    total = select(pairs.x, pairs.y, (at & 2u) != 0u);
    if (u.members > {{ 2 * APART }}u) { total = join(pairs.x, pairs.y, sums); }
    if (u.members > {{ 4 * APART }}u) {
      let others = join_quad(which, (at / 4u) ^ 1u, sums);
      total = join(total, join(others.x, others.y, sums), sums);
    }
  {% set START = START + max(THREADS // APART, 8) %}
  {% set APART = APART * 8 %}
  {% endfor %}
  {% for round in range(ROUNDS) %}}{% endfor %}
  return total;
}
