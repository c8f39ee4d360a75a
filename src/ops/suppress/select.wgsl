// A workgroup takes the boxes of one class by falling score, a chunk of 128 at a time. Its threads
// test the chunk against the boxes kept so far and against itself. Only the choice within the
// chunk, which is a few bit operations for each box, is left to one thread.
// A list's row of `kept` starts with its count, for the next dispatch, and then has the boxes.
{% include "shader/lib/real.wgsl" %}

// A box is its least corner and then its greatest.
var<workgroup> chunk: array<vec4f, THREADS>;
// For each box, a bit for every earlier one in the chunk that overlaps it.
var<workgroup> rivals: array<vec4u, THREADS>;
// First whether a box is still a candidate, and then its number among those kept, from 1 on.
var<workgroup> states: array<u32, THREADS>;
var<workgroup> kept_count: u32;
var<workgroup> ended: u32;

fn rounded(a: f32) -> f32 { return opaque(a, u.zero); }
fn area_of(box: vec4f) -> f32 { return rounded(rounded(box.z - box.x) * rounded(box.w - box.y)); }
fn bit_of(i: u32) -> vec4u { return select(vec4u(), vec4u(1u << (i % 32u)), vec4u(i / 32u) == vec4u(0u, 1u, 2u, 3u)); }

fn box_at(index: u32) -> vec4f {
  let given = load4_boxes(index * 4u);
  if (u.centred != 0u) { return vec4f(given.xy - given.zw * 0.5, given.xy + given.zw * 0.5); }
  return vec4f(min(given.xy, given.zw), max(given.xy, given.zw));
}

// Each step is rounded as on a CPU, so that a box on the threshold has the same fate everywhere.
fn overlap(a: vec4f, b: vec4f) -> bool {
  let both = vec4f(max(a.xy, b.xy), min(a.zw, b.zw));
  if (any(both.zw <= both.xy)) { return false; }
  let shared_area = area_of(both);
  let either = rounded(rounded(area_of(a) + area_of(b)) - shared_area);
  // An exact quotient is slow, and matters only near the threshold.
  let limit = u.iou_threshold * either;
  if (is_normal(limit) && sign_bit(limit) == 0u && is_normal(shared_area) && abs(shared_area - limit) > limit * 0x1p-10f) {
    return shared_area > limit;
  }
  return real_less(u.iou_threshold, real_divide(shared_area, either));
}

fn overlaps_kept(box: vec4f, row: u32, count: u32) -> bool {
  for (var i = 1u; i <= count; i += 4u) {
    {% for j in range(4) %}
    let other{{ j }} = load4_kept((row + min(i + {{ j }}u, count)) * 4u);
    {% endfor %}
    if (overlap(box, other0) || overlap(box, other1) || overlap(box, other2) || overlap(box, other3)) { return true; }
  }
  return false;
}

fn choose() {
  var chosen = vec4u();
  var count = kept_count;
  for (var i = 0u; i < THREADS; i++) {
    let keeps = states[i] != 0u && count < u.most_kept && all((rivals[i] & chosen) == vec4u());
    count += u32(keeps);
    chosen |= select(vec4u(), bit_of(i), keeps);
    states[i] = select(0u, count, keeps);
  }
  kept_count = count;
}

fn kernel(list: u32, local: u32) {
  let row = list * (u.most_kept + 1u);
  if (local == 0u) { kept_count = select(0u, u32(load_kept(row * 4u)), u.begin > 0u); }
  for (var first = u.begin; first < u.end; first += THREADS) {
    let rank = list * u.boxes + first + local;
    let score = load_scores(rank);
    // NaNs sort first, so any other score that fails ends the list.
    let passes = u.filters == 0u || real_less(u.score_threshold, score);
    if (local == 0u) { ended = u32(kept_count == u.most_kept || !(passes || is_nan(score))); }
    storageBarrier();
    if (workgroupUniformLoad(&ended) != 0u) { break; }

    let index = load_order(rank).x;
    let box = box_at(list / u.classes * u.boxes + index);
    let candidate = first + local < u.end && passes && !overlaps_kept(box, row, kept_count);
    chunk[local] = box;
    states[local] = u32(candidate);
    workgroupBarrier();
    var mine = vec4u();
    for (var i = 0u; candidate && i < local; i++) {
      if (states[i] != 0u && overlap(box, chunk[i])) { mine |= bit_of(i); }
    }
    rivals[local] = mine;
    workgroupBarrier();
    if (local == 0u) { choose(); }
    workgroupBarrier();
    let number = states[local];
    if (number != 0u) {
      store4_kept((row + number) * 4u, box);
      store_picks(list * u.most_kept + number - 1u, index);
    }
  }
  if (local == 0u) {
    store4_kept(row * 4u, vec4f(f32(kept_count)));
    store_counts(list, vec2u(kept_count, 0u));
  }
}
