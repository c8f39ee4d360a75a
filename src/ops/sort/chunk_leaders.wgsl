// A thread finds the first entry of one chunk of a row. A chunk's elements lie `chunks` apart, so
// neighbouring threads read neighbouring elements, and need not meet.
{% include "sort/entries.wgsl" %}

fn kernel(group: u32, local: u32) {
  let thread = group * THREADS + local;
  let row = thread / u.chunks;
  let chunk = thread & (u.chunks - 1u);
  if (row >= u.rows) { return; }
  var leader = PADDING;
  for (var i = chunk; i < u.size; i += 8u * u.chunks) {
    {% for j in range(8) %}
    let entry{{ j }} = entry_at(row, i + {{ j }}u * u.chunks);
    {% endfor %}
    {% for j in range(8) %}
    leader = select(leader, entry{{ j }}, precedes(entry{{ j }}, leader));
    {% endfor %}
  }
  put(row, chunk, leader);
}
