// Each output is its input times a power of the sum of the squares in the channels around it.
{% include "shader/lib/functions.wgsl" %}
{% include "shader/lib/remap.wgsl" %}

// Models' bases are ordinary positive numbers, for which the builtin is defined.
fn power(base: f32) -> f32 {
  if (is_normal(base) && sign_bit(base) == 0u) { return pow(base, u.exponent); }
  return real_power(base, u.exponent);
}

fn vec4_at(place: Place) -> vec4f {
  var squares = vec4f();
  for (var tap = 0u; tap < u.taps; tap++) {
    let channel = place.at[0] + tap - u.before;
    let values = select(vec4f(), gather(place.start + channel * u.stride0), channel < vec4u(u.to0));
    squares += values * values;
  }
  let bases = u.bias + u.weight * squares;
  return gather(place.start + place.at[0] * u.stride0) * vec4f({% for j in range(4) %}power(bases[{{ j }}]), {% endfor %});
}
