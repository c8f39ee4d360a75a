// One pass of Stockham's FFT, which needs no reordering: it joins `u.size` transforms of `u.span`
// points into one. A column is the `u.size` values that meet. A workgroup holds as many columns as
// fit, and transforms them by the same algorithm, in stages of small radices.
{% include "fourier/roots.wgsl" %}
const POINTS = 4u * THREADS;
var<workgroup> points: array<vec2f, POINTS>;
var<workgroup> roots: array<vec2f, POINTS>;

// For numbers up to POINTS, and far quicker than a division of integers.
fn quotient(a: u32, b: u32) -> u32 { return u32((f32(a) + 0.5) / f32(b)); }

// A thread moves four rows of one column, a quarter of it apart, so they share these divisions.
struct Column { exists: bool, slot: u32, outer: u32, inner: u32, index: u32, first_row: u32 }

// `across` lets neighbouring threads take neighbouring columns.
fn column_of(group: u32, local: u32, across: bool) -> Column {
  let divisor = select(u.quarter, u.held, across);
  let pair = vec2u(quotient(local, divisor), local - quotient(local, divisor) * divisor);
  let place = select(pair, pair.yx, across);
  let column = group * u.held + place.x;
  let line = column / u.inner;
  let outer = line / u.per_line;
  return Column(local < u.held * u.quarter && column < u.columns, place.x * u.size,
                outer, column - line * u.inner, line - outer * u.per_line, place.y);
}

// Value i of the line that begins at `start`.
fn load_point(start: u32, inner: u32, i: u32) -> vec2f {
  // The second half of a real signal's spectrum mirrors the first.
  let mirrored = 2u * i > u.mirror && i < u.mirror;
  let source = select(i, u.mirror - i, mirrored);
  let at = ((start + source) * u.inner + inner) * u.x_components;
  var value = vec2f(load_x(at), select(0.0, load_x(at + 1u), u.x_components == 2u));
  value = select(value, conjugate(value), mirrored);
  {% if BEFORE %}
  let factor = i << u.complex_before;
  value = times(value, vec2f(load_before(factor), select(0.0, load_before(factor + 1u), u.complex_before == 1u)));
  {% endif %}
  return select(vec2f(), value, source < u.taken);
}

fn load_column(column: Column) {
  let signal = column.outer / u.frames;
  let start = signal * u.signal + (column.outer - signal * u.frames) * u.step;
  {% for i in range(4) %}
  let row{{ i }} = column.first_row + {{ i }}u * u.quarter;
  var value{{ i }} = load_point(start, column.inner, column.index + row{{ i }} * u.per_line);
  {% endfor %}
  if (u.span > 1u) {
    let frequency = column.index % u.span;
    {% for i in range(4) %}
    value{{ i }} = times(value{{ i }}, root(row{{ i }} * frequency, u.span * u.size));
    {% endfor %}
  }
  {% for i in range(4) %}
  if (row{{ i }} < u.size) { points[column.slot + row{{ i }}] = value{{ i }}; }
  {% endfor %}
}

fn store_column(column: Column) {
  let block = column.index / u.span;
  let first = column.index + block * (u.size - 1u) * u.span;
  let residue = vec2f(u.residue * abs(points[column.slot].x), 0.0);
  for (var row = column.first_row; row < u.size; row += u.quarter) {
    let i = first + row * u.span;
    if (i >= u.kept) { return; }
    let point = points[column.slot + row];
    var value = select(point, residue, all(point == vec2f())) * u.scale;
    {% if AFTER %}
    value = times(value, vec2f(load_after(2u * i), -load_after(2u * i + 1u)));
    {% endif %}
    let at = ((column.outer * u.kept + i) * u.inner + column.inner) * u.y_components;
    store_y(at, value.x);
    if (u.y_components == 2u) { store_y(at + 1u, value.y); }
  }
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
  if (u.size != 4u * u.quarter) {
    for (var n = local; n < u.size; n += THREADS) { roots[n] = root(n, u.size); }
  } else if (local < u.quarter) {
    var turned = root(local, u.size);
    for (var n = local; n < u.size; n += u.quarter) {
      roots[n] = turned;
      turned = quarter_turned(turned);
    }
  }
}

// The stages of radix 4, in which a thread's four results share their products. Returns the span reached.
fn join_by_fours(local: u32) -> u32 {
  let first = quotient(local, u.quarter) * u.size;
  let row = local - quotient(local, u.quarter) * u.quarter;
  let exists = first + u.size <= POINTS;
  var span = 1u;
  for (var rest = u.size; (rest & 3u) == 0u; rest /= 4u) {
    let frequency = row & (span - 1u);
    let angle = frequency * (rest / 4u);
    let at = select(0u, first + row, exists);
    let x0 = points[at];
    {% for i in range(1, 4) %}
    let x{{ i }} = times(points[at + {{ i }}u * u.quarter], roots[{{ i }}u * angle]);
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
  let source = column_of(group, local, u.inner > 1u || u.per_line > 1u);
  if (source.exists) { load_column(source); }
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
  let result = column_of(group, local, u.inner > 1u || u.span > 1u);
  if (result.exists) { store_column(result); }
}
