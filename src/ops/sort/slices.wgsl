// x is [outer, u.size, u.inner], and a slice is all that shares a position on its middle axis.
{% include "sort/keys.wgsl" %}

// Negative, zero or positive, as slice a comes before b, equals it, or comes after it.
fn compare(a: u32, b: u32) -> i32 {
  for (var i = 0u; i < u.length; i++) {
    let start = i + i / u.inner * (u.size - 1u) * u.inner;
    let left = entry_of(load_x(start + a * u.inner), 0u);
    let right = entry_of(load_x(start + b * u.inner), 0u);
    if (any(left != right)) { return select(1, -1, precedes(left, right)); }
  }
  return 0;
}
