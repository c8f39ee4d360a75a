// A thread brings one element of an update into its target's tally. A first pass finds the
// greatest key, and for a sum a second one adds.
{% include "scatter/named_slice.wgsl" %}
{% include "scatter/tally.wgsl" %}

fn kernel(group: u32, local: u32) {
  let at = group * THREADS + local;
  if (at > u.updates_last) { return; }
  let update = at / u.slice;
  let tally = (named_slice(update) * u.slice + (at - update * u.slice)) * WORDS;
  {% if ADDS %}
  let term = fixed_point(load_updates(at), atomic_load_tallies(tally));
  let carry = u32(atomic_add_tallies(tally + 1u, term.x) > ~term.x);
  atomic_add_tallies(tally + 2u, term.y + carry);
  {% if REDUCTION == "mean" %}
  atomic_add_tallies(tally + 3u, 1u);
  {% endif %}
  {% else %}
  atomic_max_tallies(tally, key_of(load_updates(at)));
  {% endif %}
}
