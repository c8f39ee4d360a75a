const TILE = 8u * THREADS;

fn add(a: u32, b: u32) -> u32 { return a + b; }

// On the bits, so that NaN and the smallest floats are selected on any device.
fn is_selected(x: Element_x) -> bool { return ({{ "x.x | (x.y & u.magnitude)" if WIDE else "x & u.magnitude" }}) != 0u; }

// A bit for each of the eight elements from `first` on.
fn selected_from(first: u32) -> u32 {
  let low = load4_x(first);
  let high = load4_x(first + 4u);
  var bits = 0u;
  {% for j in range(8) %}
  bits |= u32(is_selected({{ "low" if j < 4 else "high" }}[{{ j % 4 }}]) & (first + {{ j }}u < u.tested)) << {{ j }}u;
  {% endfor %}
  return bits;
}
