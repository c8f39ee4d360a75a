// The numbers in [0, 1) of elements i to i + 3. Threefry-2x32 encrypts a position under the seed,
// so they do not depend on the device, nor on how the work is split.
fn draw4(i: u32) -> vec4f {
  let stream = {% if STREAM %}load_stream(0u){% else %}vec2u(){% endif %};
  let keys = vec3u(u.seed, stream.x, u.seed ^ stream.x ^ 0x1bd11bdau);
  var a = i / 2u + vec2u(0u, 1u) + keys.x;
  var b = vec2u(stream.y + keys.y);
  {% for n in range(1, 6) %}
  {% for bits in ([13, 15, 26, 6] if n % 2 == 1 else [17, 29, 16, 24]) %}
  a += b;
  b = ((b << vec2u({{ bits }}u)) | (b >> vec2u({{ 32 - bits }}u))) ^ a;
  {% endfor %}
  a += keys[{{ n % 3 }}];
  b += keys[{{ (n + 1) % 3 }}] + {{ n }}u;
  {% endfor %}
  return vec4f(vec4u(a.x, b.x, a.y, b.y) >> vec4u(8u)) * 0x1p-24f;
}

fn kernel(group: u32, local: u32) {
  let i = (group * THREADS + local) * 4u;
  if (i <= u.y_last) {
    store4_y(i, results(i, draw4(i)));
  }
}
