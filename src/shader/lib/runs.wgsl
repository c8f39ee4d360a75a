// Copies an output that consists of equal runs. Threads are laid out over the output, so stores are
// whole and in order, and a vec4 inside one run costs one look-up of where that run starts.
// The includer defines `run_start`.

fn vec4_at(first: u32) -> Vec4_y {
  let run = first / u.run_length;
  let place = first - run * u.run_length;
  {% if not WHOLE_VEC4S %}
  if (place + 3u >= u.run_length) {
    let i = min(first + vec4u(0u, 1u, 2u, 3u), vec4u(u.y_last));
    let runs = i / u.run_length;
    let starts = vec4u(run_start(runs.x), run_start(runs.y), run_start(runs.z), run_start(runs.w));
    return load_each(starts + (i - runs * u.run_length) * u.step);
  }
  {% endif %}
  {% if CONTIGUOUS %}
  return load4_x(run_start(run) + place);
  {% elif REPEATS %}
  return Vec4_y(load_x(run_start(run)));
  {% else %}
  return load_each(run_start(run) + (place + vec4u(0u, 1u, 2u, 3u)) * u.step);
  {% endif %}
}

fn load_each(at: vec4u) -> Vec4_y {
  return Vec4_y(load_x(at.x), load_x(at.y), load_x(at.z), load_x(at.w));
}

fn kernel(group: u32, local: u32) {
  // Every load starts before the first store. Past the end, the last vec4 is loaded again.
  {% for j in range(VEC4S) %}
  let first{{ j }} = ((group * {{ VEC4S }}u + {{ j }}u) * THREADS + local) * 4u;
  let values{{ j }} = vec4_at(min(first{{ j }}, u.y_last & ~3u));
  {% endfor %}
  {% for j in range(VEC4S) %}
  if (first{{ j }} <= u.y_last) { store4_y(first{{ j }}, values{{ j }}); }
  {% endfor %}
}
