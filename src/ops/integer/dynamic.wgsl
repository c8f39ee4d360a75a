// DynamicQuantizeLinear. A range is the bits of its two ends' magnitudes, upper end first. Those
// compare as integers, and a NaN among them wins.
{% include "shader/lib/real.wgsl" %}
{% include "integer/conversions.wgsl" %}

var<workgroup> shared_range: array<atomic<u32>, 2>;

// Of every `step`th vec4 of x. Past the end, loads repeat what x holds.
fn range_of(first: u32, step: u32) -> vec2u {
  var upper = vec4i();
  var lower = vec4u(SIGN_BIT);
  for (var i = first; i < u.vec4s; i += 4u * step) {
    {% for j in range(4) %}
    let bits{{ j }} = bitcast<vec4u>(load4_x(min(i + {{ j }}u * step, u.vec4s - 1u) * 4u));
    upper = max(upper, vec4i(bits{{ j }}));
    lower = max(lower, bits{{ j }});
    {% endfor %}
  }
  return vec2u(u32(max(max(upper.x, upper.y), max(upper.z, upper.w))),
               max(max(lower.x, lower.y), max(lower.z, lower.w)) - SIGN_BIT);
}

// A product with the inverse is within 2^-13 of the quotient, which is at most 255 in size. So only
// near a tie, or with an extreme scale, does it take the exact division.
fn codes_of(x: vec4f, scale: f32, zero_point: i32) -> vec4i {
  if (is_within(scale, 0x1p100f) && !is_within(scale, 0x1p-100f)) {
    let rough = x * (1.0 / scale);
    let whole = round(rough);
    if (all(abs(rough - whole) < vec4f(0.5 - 0x1p-11f))) { return clamp(vec4i(whole) + zero_point, vec4i(0), vec4i(255)); }
  }
  var codes: vec4i;
  for (var j = 0u; j < 4u; j++) { codes[j] = quantized(real_divide(x[j], scale), zero_point, 0, 255); }
  return codes;
}

fn kernel(group: u32, local: u32) {
  let first = group * THREADS + local;
  let step = u.groups * THREADS;
  if (local < 2u) { atomicStore(&shared_range[local], 0u); }
  workgroupBarrier();
  {% if PASS != "range" %}
  var next = load4_x(first * 4u);
  {% endif %}
  {% if PASS == "quantize" %}
  var mine = vec2u();
  for (var i = local; i <= u.ranges_last; i += THREADS) { mine = max(mine, load_ranges(i)); }
  {% else %}
  let mine = range_of({{ "first, step" if PASS == "range" else "local, THREADS" }});
  {% endif %}
  atomicMax(&shared_range[0], mine.x);
  atomicMax(&shared_range[1], mine.y);
  workgroupBarrier();
  let range = vec2u(atomicLoad(&shared_range[0]), atomicLoad(&shared_range[1]));

  {% if PASS == "range" %}
  if (local == 0u) { store_ranges(group, range); }
  {% else %}
  let ends = bitcast<vec2f>(range);
  let scale = select(real_divide(ends.x + ends.y, 255.0), 1.0, all(range == vec2u()));
  let zero_point = quantized(real_divide(ends.y, scale), 0, 0, 255);
  if (first == 0u) {
    store_scale(0u, scale);
    store_zero_point(0u, u32(zero_point));
  }
  for (var i = first; i < u.vec4s; i += step) {
    let x = next;
    next = load4_x(min(i + step, u.vec4s - 1u) * 4u);
    store4_y(i * 4u, vec4u(codes_of(x, scale, zero_point)));
  }
  {% endif %}
}
