// A thread samples one bin of a region, in four channels. X is [x0, x1, x2, x3], and Y likewise.
{% include "shader/lib/real.wgsl" %}

// One side of a bin. Of its `count` samples, only those from `first` up to `end` can lie in the image.
struct Side { start: f32, length: f32, count: f32, first: u32, end: u32, size: u32 }
struct Taps { inside: bool, low: u32, high: u32, fraction: f32 }

fn rounded(a: f32) -> f32 { return opaque(a, u.zero); }

fn side_of(low: f32, high: f32, bin: u32, bins: u32, size: u32) -> Side {
  let shift = 0.5 * f32(u.half_pixel);
  let start = rounded(rounded(low * u.scale) - shift);
  var extent = rounded(rounded(rounded(high * u.scale) - shift) - start);
  if (u.half_pixel == 0u) { extent = max(extent, 1.0); }
  let length = real_divide(extent, f32(bins));
  var side = Side(rounded(start + rounded(f32(bin) * length)), length, u.ratio, 0u, u32(u.ratio), size);
  if (u.ratio == 0.0 && length > 0.0) {
    side.count = min(ceil(length), u.most_samples);
    side.first = u32(clamp((-1.0 - side.start) / max(length / side.count, 0.5) - 3.0, 0.0, side.count));
    // Several samples lie over half a pixel apart.
    side.end = min(u32(side.count), side.first + 2u * size + 10u);
  }
  return side;
}

fn taps_of(side: Side, sample: u32) -> Taps {
  let at = rounded(side.start + real_divide(rounded((f32(sample) + 0.5) * side.length), side.count));
  let clamped = clamp(at, 0.0, f32(side.size - 1u));
  let low = u32(clamped);
  return Taps(at >= -1.0 && at <= f32(side.size), low, min(low + 1u, side.size - 1u), clamped - f32(low));
}

fn channels_at(i: u32) -> vec4f {
  return vec4f({% for j in range(4) %}load_x(i + {{ j }}u * u.x2 * u.x3), {% endfor %});
}

fn kernel(group: u32, local: u32) {
  let thread = group * THREADS + local;
  let bins = u.y2 * u.y3;
  let bin = thread % bins;
  let channel = thread / bins % u.vec4s * 4u;
  let region = thread / bins / u.vec4s;
  if (region >= u.y0) { return; }
  let batch = checked_position({% if not INT64 %}sign_extended{% endif %}(load_batches(region)), u.x0);
  let corners = load4_rois(region * 4u);
  let down = side_of(corners.y, corners.w, bin / u.y3, u.y2, u.x2);
  let across = side_of(corners.x, corners.z, bin % u.y3, u.y3, u.x3);
  let plane = (batch * u.x1 + channel) * u.x2;

  var total = vec4f();
  var seen = 0.0;
  for (var i = down.first; i < down.end; i++) {
    let y = taps_of(down, i);
    for (var j = across.first; y.inside && j < across.end; j++) {
      let x = taps_of(across, j);
      if (!x.inside) { continue; }
      let a = channels_at((plane + y.low) * u.x3 + x.low) * ((1.0 - y.fraction) * (1.0 - x.fraction));
      let b = channels_at((plane + y.low) * u.x3 + x.high) * ((1.0 - y.fraction) * x.fraction);
      let c = channels_at((plane + y.high) * u.x3 + x.low) * (y.fraction * (1.0 - x.fraction));
      let d = channels_at((plane + y.high) * u.x3 + x.high) * (y.fraction * x.fraction);
      {% if GREATEST %}
      let greatest = max(max(a, b), max(c, d));
      total = select(max(total, greatest), greatest, seen == 0.0);
      {% else %}
      total += (a + b) + (c + d);
      {% endif %}
      seen += 1.0;
    }
  }
  // Samples outside the image count as zeros.
  {% if GREATEST %}
  if (seen < down.count * across.count) { total = max(total, vec4f()); }
  {% else %}
  total /= max(down.count * across.count, 1.0);
  {% endif %}
  {% for j in range(4) %}
  if (channel + {{ j }}u < u.y1) { store_y((region * u.y1 + channel + {{ j }}u) * bins + bin, total[{{ j }}]); }
  {% endfor %}
}
