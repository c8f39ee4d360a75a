// A thread finds the angle of one pair of one token, at the position that the pair's section follows.
fn stream_of(pair: u32) -> u32 {
  {% if INTERLEAVED %}
  let stream = pair % 3u;
  return select(0u, stream, pair / 3u < select(u.section1, u.section2, stream == 2u));
  {% else %}
  return u32(pair >= u.section0) + u32(pair >= u.section0 + u.section1);
  {% endif %}
}

fn kernel(group: u32, local: u32) {
  let i = group * THREADS + local;
  if (i > u.cos_last) { return; }
  let token = i / u.pairs;
  let pair = i - token * u.pairs;
  let at = checked_position(load_ids(stream_of(pair) * u.tokens + token), u.positions) * u.pairs + pair;
  store_cos(i, u.scale * load_cos_cache(at));
  store_sin(i, u.scale * load_sin_cache(at));
}
