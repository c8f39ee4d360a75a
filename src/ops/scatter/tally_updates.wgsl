// A thread brings one element of an update into its target's tally. A first pass finds the
// greatest key. For a sum it also adds the usual updates, and a second pass adds the others.
{% include "scatter/named_slice.wgsl" %}
{% include "scatter/tally.wgsl" %}

fn element_of(at: u32) -> u32 {
  let update = at / u.slice;
  return named_slice(update) * u.slice + (at - update * u.slice);
}
{% if SUMS %}

fn add_to(sum: u32, term: vec2u) {
  let carry = u32(atomic_add_tallies(sum, term.x) > ~term.x);
  atomic_add_tallies(sum + 1u, term.y + carry);
}
{% endif %}

fn kernel(group: u32, local: u32) {
  let at = group * THREADS + local;
  if (at > u.updates_last) { return; }
  let update = load_updates(at);
  {% if not SUMS %}
  atomic_max_tallies(element_of(at), key_of(update));
  {% elif FIRST %}
  let element = element_of(at);
  let usual = usual_key();
  if (is_usual(update, usual)) {
    add_to(usual_sum_of(element), fixed_point(update, usual));
  } else if (!is_tiny(update)) {
    atomic_max_tallies(element * WORDS, key_of(update));
  }
  {% if REDUCTION == "mean" %}
  atomic_add_tallies(element * WORDS + 3u, 1u);
  {% endif %}
  {% else %}
  if (is_usual(update, usual_key()) || is_tiny(update)) { return; }
  let tally = element_of(at) * WORDS;
  add_to(tally + 1u, fixed_point(update, atomic_load_tallies(tally)));
  {% endif %}
}
