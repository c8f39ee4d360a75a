// Copies bytes from [matrices, k, lines] to [matrices, lines, k], with K filled up to whole vectors
// of 16. A thread writes one vector, and its neighbours read the neighbouring lines.
fn kernel(group: u32, local: u32) {
  let item = group * THREADS + local;
  if (item > u.y_last / 4u) { return; }
  let rest = item / u.lines;
  let line = item - rest * u.lines;
  let matrix = rest / u.in_line;
  let vector = rest - matrix * u.in_line;
  let filler = {{ "load_filler(0u)" if FILLER else "u.byte" }};
  var words = vec4u();
  {% for byte in range(4) %}
  {
    let k = vector * 16u + vec4u(0u, 4u, 8u, 12u) + {{ byte }}u;
    let at = (matrix * u.k + k) * u.lines + line;
    let bytes = vec4u(load_x(at.x), load_x(at.y), load_x(at.z), load_x(at.w));
    words |= select(vec4u(filler), bytes, k < vec4u(u.k)) << vec4u({{ 8 * byte }}u);
  }
  {% endfor %}
  store4_y(((matrix * u.lines + line) * u.in_line + vector) * 4u, words);
}
