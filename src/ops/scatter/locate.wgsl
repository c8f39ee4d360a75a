// A thread finds the target of one update.
{% include "scatter/named_slice.wgsl" %}

fn kernel(group: u32, local: u32) {
  let update = group * THREADS + local;
  if (update >= u.updates) { return; }
  {% if CLAIMS %}
  // A claim of 0 is none.
  atomic_max_claims(named_slice(update), update + 1u);
  {% else %}
  store_targets(update, named_slice(update));
  {% endif %}
}
