// One pass of Stockham's FFT, which needs no reordering: it joins `u.size` transforms of `u.span`
// points into one. A column is the `u.size` values that meet. A workgroup holds as many columns as
// fit, and transforms them by the same algorithm, in stages of small radices.
{% include "fourier/roots.wgsl" %}
const POINTS = 4u * THREADS;
var<workgroup> points: array<vec2f, POINTS>;
var<workgroup> roots: array<vec2f, POINTS>;

// For numbers up to POINTS, and far quicker than a division of integers.
fn quotient(a: u32, b: u32) -> u32 { return u32((f32(a) + 0.5) / f32(b)); }

struct Point { exists: bool, slot: u32, outer: u32, inner: u32, column: u32, row: u32 }

// The nth point of the workgroup. `across` lets neighbouring threads take neighbouring columns.
fn point(group: u32, n: u32, across: bool) -> Point {
  let held = quotient(POINTS, u.size);
  let divisor = select(u.size, held, across);
  let pair = vec2u(quotient(n, divisor), n - quotient(n, divisor) * divisor);
  let place = select(pair, pair.yx, across);
  let column = group * held + place.x;
  let line = column / u.inner;
  let per_line = u.length / u.size;
  return Point(n < held * u.size && column < u.columns, place.x * u.size + place.y,
               line / per_line, column % u.inner, line % per_line, place.y);
}

fn load_point(p: Point) -> vec2f {
  let i = p.column + p.row * (u.length / u.size);
  // The second half of a real signal's spectrum mirrors the first.
  let mirrored = 2u * i > u.mirror && i < u.mirror;
  let source = select(i, u.mirror - i, mirrored);
  if (source >= u.taken) { return vec2f(); }
  let start = p.outer / u.frames * u.signal + p.outer % u.frames * u.step;
  let at = ((start + source) * u.inner + p.inner) * u.x_components;
  var value = vec2f(load_x(at), select(0.0, load_x(at + 1u), u.x_components == 2u));
  value = select(value, conjugate(value), mirrored);
  {% if BEFORE %}
  let factor = i << u.complex_before;
  value = times(value, vec2f(load_before(factor), select(0.0, load_before(factor + 1u), u.complex_before == 1u)));
  {% endif %}
  if (u.span == 1u) { return value; }
  return times(value, root(p.row * (p.column % u.span), u.span * u.size));
}

fn store_point(p: Point, transformed: vec2f) {
  let i = (p.column / u.span * u.size + p.row) * u.span + p.column % u.span;
  if (i >= u.kept) { return; }
  var value = transformed * u.scale;
  {% if AFTER %}
  value = times(value, vec2f(load_after(2u * i), -load_after(2u * i + 1u)));
  {% endif %}
  let at = ((p.outer * u.kept + i) * u.inner + p.inner) * u.y_components;
  store_y(at, value.x);
  if (u.y_components == 2u) { store_y(at + 1u, value.y); }
}

// What a slot holds after a stage that joins `radix` transforms of `span` points.
fn joined(slot: u32, span: u32, radix: u32) -> vec2f {
  let row = slot - quotient(slot, u.size) * u.size;
  let block = quotient(row, span * radix);
  let frequency = row - block * span * radix;
  let first = slot - row + block * span + frequency - quotient(frequency, span) * span;
  let stride = quotient(u.size, radix);
  let advance = frequency * quotient(stride, span);
  var sum = points[first];
  var angle = 0u;
  for (var i = 1u; i < radix; i++) {
    angle += advance;
    angle = min(angle, angle - u.size);
    sum += times(points[min(first + i * stride, POINTS - 1u)], roots[angle]);
  }
  return sum;
}

fn quarter_turned(a: vec2f) -> vec2f { return u.sign * vec2f(-a.y, a.x); }

fn fill_roots(local: u32) {
  let quarter = u.size / 4u;
  if (u.size != 4u * quarter) {
    for (var n = local; n < u.size; n += THREADS) { roots[n] = root(n, u.size); }
  } else if (local < quarter) {
    var turned = root(local, u.size);
    for (var n = local; n < u.size; n += quarter) {
      roots[n] = turned;
      turned = quarter_turned(turned);
    }
  }
}

// The stages of radix 4, in which a thread's four results share their products. Returns the span reached.
fn join_by_fours(local: u32) -> u32 {
  let quarter = max(u.size / 4u, 1u);
  let first = quotient(local, quarter) * u.size;
  let row = local - quotient(local, quarter) * quarter;
  let exists = first + u.size <= POINTS;
  var span = 1u;
  for (var rest = u.size; (rest & 3u) == 0u; rest /= 4u) {
    let frequency = row & (span - 1u);
    let angle = frequency * (rest / 4u);
    let at = select(0u, first + row, exists);
    let x0 = points[at];
    {% for i in range(1, 4) %}
    let x{{ i }} = times(points[at + {{ i }}u * quarter], roots[{{ i }}u * angle]);
    {% endfor %}
    workgroupBarrier();
    if (exists) {
      let to = first + 4u * (row - frequency) + frequency;
      points[to] = (x0 + x2) + (x1 + x3);
      points[to + span] = (x0 - x2) + quarter_turned(x1 - x3);
      points[to + 2u * span] = (x0 + x2) - (x1 + x3);
      points[to + 3u * span] = (x0 - x2) - quarter_turned(x1 - x3);
    }
    workgroupBarrier();
    span *= 4u;
  }
  return span;
}

fn kernel(group: u32, local: u32) {
  fill_roots(local);
  for (var n = local; n < POINTS; n += THREADS) {
    let p = point(group, n, u.inner > 1u || u.size < u.length);
    if (p.exists) { points[p.slot] = load_point(p); }
  }
  workgroupBarrier();
  for (var span = join_by_fours(local); span < u.size;) {
    let rest = u.size / span;
    var radix = 2u;
    while (rest % radix != 0u) { radix++; }
    {% for i in range(4) %}
    let result{{ i }} = joined(local + {{ i }}u * THREADS, span, radix);
    {% endfor %}
    workgroupBarrier();
    {% for i in range(4) %}
    points[local + {{ i }}u * THREADS] = result{{ i }};
    {% endfor %}
    workgroupBarrier();
    span *= radix;
  }
  for (var n = local; n < POINTS; n += THREADS) {
    let p = point(group, n, u.inner > 1u || u.span > 1u);
    if (!p.exists) { continue; }
    let residue = vec2f(u.residue * abs(points[p.slot - p.row].x), 0.0);
    store_point(p, select(points[p.slot], residue, all(points[p.slot] == vec2f())));
  }
}
