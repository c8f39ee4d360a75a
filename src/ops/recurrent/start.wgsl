// The states before the first step, in the order of Y_h. See steps.wgsl for what they hold.

fn kernel(group: u32, local: u32) {
  let i = group * THREADS + local;
  if (i >= u.directions * u.batch * u.hidden) { return; }
  var state = vec4f(0.0, 0.0, 0.0, f32(u.steps));
  {% if HAS_sequence_lens %}
  let item = select(i / u.hidden % u.batch, i / u.hidden / u.directions, u.batch_first == 1u);
  state.w = f32(checked_position(sign_extended(load_sequence_lens(item)), u.steps + 1u));
  {% endif %}
  if (state.w > 0.0) {
    {% if HAS_initial_h %}
    state.x = load_initial_h(i);
    {% endif %}
    {% if HAS_initial_c %}
    state.y = load_initial_c(i);
    {% endif %}
  }
  store4_y(4u * i, state);
}
