// A thread finds the place of one expert among a token's, and fills that slot if it is one of the first.
{% include "shader/lib/functions.wgsl" %}

fn kernel(group: u32, local: u32) {
  let index = group * THREADS + local;
  if (index > u.logits_last) { return; }
  let token = index / u.experts;
  let first = token * u.experts;
  let logit = load_logits(index);
  var ahead = 0u;
  var greatest = logit;
  for (var other = first; other < first + u.experts; other++) {
    let value = load_logits(other);
    ahead += u32(rank_of(value) > rank_of(logit) || (rank_of(value) == rank_of(logit) && other > index));
    greatest = real_max(greatest, value);
  }
  {% if GROUPED %}
  store_taken(index, u32(ahead < u.chosen));
  {% endif %}
  if (ahead >= u.chosen) { return; }

  {% if GIVEN_WEIGHTS %}
  let weight = load_given(index);
  {% elif NORMALIZES %}
  let weight = real_exp(logit - greatest);
  {% else %}
  var total = 0.0;
  for (var other = first; other < first + u.experts; other++) { total += real_exp(load_logits(other) - greatest); }
  let weight = real_divide(real_exp(logit - greatest), total);
  {% endif %}
  store_choices(token * u.chosen + ahead, index - first);
  store_weights(token * u.chosen + ahead, weight);
}
