// Each slice of the output is the update that has claimed it, or else the data's own. A thread
// makes four units, so stores are whole and in order.

fn kernel(group: u32, local: u32) {
  let first = (group * THREADS + local) * 4u;
  if (first > u.y_last) { return; }
  {% if WHOLE_VEC4S %}
  let slice = first / u.slice;
  let claim = load_claims(slice);
  if (claim == 0u) {
    store4_y(first, load4_data(first));
  } else {
    store4_y(first, load4_updates(first + (claim - 1u - slice) * u.slice));
  }
  {% else %}
  let i = first + vec4u(0u, 1u, 2u, 3u);
  {% if SINGLES %}
  let slices = i;
  let claims = load4_claims(first);
  {% else %}
  let slices = i / u.slice;
  let claims = vec4u(load_claims(slices.x), load_claims(slices.y), load_claims(slices.z), load_claims(slices.w));
  {% endif %}
  let data = load4_data(first);
  // Where there is no claim, all threads load one update, which costs less than a branch.
  let at = select(i + (claims - 1u - slices) * u.slice, vec4u(), claims == vec4u());
  let updates = vec4u(load_updates(at.x), load_updates(at.y), load_updates(at.z), load_updates(at.w));
  store4_y(first, select(updates, data, claims == vec4u()));
  {% endif %}
}
