
// The result is the same in any order of threads.
fn atomic_max_{{ X }}(i: u32, value: u32) {
  {% for w in range(SEGMENTS) %}
  {% if not loop.last %}if (i < {{ (w + 1) * SEGMENT_LENGTH }}u) {% endif %}{
    atomicMax(&segment{{ w }}_{{ X }}[i - {{ w * SEGMENT_LENGTH }}u], value);
    return;
  }
  {% endfor %}
}
