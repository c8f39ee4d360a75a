// The first threads each give a result, and the others each copy a value into the next state.
{% include "shader/lib/activation.wgsl" %}
{% include "stateful/sequences.wgsl" %}

// The sample at `position` of a sequence that has its past state before its first token.
fn sample_at(sequence: u32, start: u32, position: u32, lane: u32) -> f32 {
  if (position >= u.history) { return load_x((start + position - u.history) * u.lanes + lane); }
  {% if PAST %}
  let state = (u.slots - 1u) * u.sequences + sequence;
  return load_past(state * u.history * u.lanes + position * u.step_stride + lane * u.lane_stride);
  {% else %}
  return 0.0;
  {% endif %}
}

fn sequence_of(token: u32) -> u32 {
  {% if RAGGED %}
  var low = 0u;
  for (var high = u.sequences; high - low > 1u;) {
    let middle = (low + high) / 2u;
    if (u32(load_offsets(middle)) <= token) { low = middle; } else { high = middle; }
  }
  return low;
  {% else %}
  return token / u.length;
  {% endif %}
}

fn result(i: u32) -> f32 {
  let token = i / u.lanes;
  let lane = i - token * u.lanes;
  let sequence = sequence_of(token);
  let start = range_of(sequence).x;
  let channel = (sequence * u.lanes + lane) % u.channels;
  var sum = {% if BIAS %}load_bias(channel){% else %}0.0{% endif %};
  for (var tap = 0u; tap < u.taps; tap++) {
    sum += load_weight(channel * u.taps + tap) * sample_at(sequence, start, token - start + tap * u.dilation, lane);
  }
  return activate(sum);
}

fn next_state(i: u32) -> f32 {
  let state = i / (u.history * u.lanes);
  let sequence = state % u.sequences;
  let range = range_of(sequence);
  // How many tokens before the end this slot of the window lies.
  let age = u.slots - 1u - state / u.sequences;
  if (age > 0u && age >= u.length) { return 0.0; }
  return sample_at(sequence, range.x, range.y - range.x - age + i / u.step_stride % u.history, i / u.lane_stride % u.lanes);
}

fn kernel(group: u32, local: u32) {
  let i = group * THREADS + local;
  if (i <= u.y_last) { store_y(i, result(i)); }
  {% if STATE %}
  if (i > u.y_last && i - u.y_last - 1u <= u.present_last) { store_present(i - u.y_last - 1u, next_state(i - u.y_last - 1u)); }
  {% endif %}
}
