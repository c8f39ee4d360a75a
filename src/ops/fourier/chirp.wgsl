// For Bluestein's algorithm: what a line is multiplied by, and what it is then convolved with.
{% include "fourier/roots.wgsl" %}

fn kernel(group: u32, local: u32) {
  let i = group * THREADS + local;
  if (i >= u.padded) { return; }
  let distance = vec2u(min(i, u.padded - i), 0u);
  let square = multiply64(distance, distance);
  let period = 2u * u.length;
  let chirp = select(vec2f(), root(square.x - divide64_by_word(square, period).x * period, period), distance.x < u.length);
  let weight = chirp{% if WINDOW %} * load_window(i){% endif %};
  store_response(2u * i, chirp.x);
  store_response(2u * i + 1u, -chirp.y);
  store_weights(2u * i, weight.x);
  store_weights(2u * i + 1u, weight.y);
}
