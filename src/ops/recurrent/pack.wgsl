// Lays R out as [direction, k, unit], with a unit's gates in one vec4, so that neighbouring threads
// of steps.wgsl read neighbouring memory. Three more rows hold W's bias, R's bias and the peepholes.

fn value(direction: u32, k: u32, gate: u32, unit: u32) -> f32 {
  let rows = u.gates * u.hidden;
  let row = gate * u.hidden + unit;
  if (gate >= u.gates) { return 0.0; }
  if (k < u.hidden) { return load_R(direction * rows * u.hidden + row * u.row_stride + k * u.k_stride); }
  {% if HAS_B %}
  if (k < u.hidden + 2u) { return load_B((2u * direction + k - u.hidden) * rows + row); }
  {% endif %}
  {% if HAS_P %}
  if (k == u.hidden + 2u) { return load_P(3u * direction * u.hidden + row); }
  {% endif %}
  return 0.0;
}

fn kernel(group: u32, local: u32) {
  let i = group * THREADS + local;
  if (i > u.y_last / 4u) { return; }
  let unit = i % u.hidden;
  let k = i / u.hidden % (u.hidden + 3u);
  let d = i / u.hidden / (u.hidden + 3u);
  store4_y(4u * i, vec4f(value(d, k, 0u, unit), value(d, k, 1u, unit), value(d, k, 2u, unit), value(d, k, 3u, unit)));
}
