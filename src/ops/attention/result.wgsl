// Writes four features of Y, from the softmax over all of a query's keys.
fn store_result(batch: u32, head: u32, query: u32, feature: u32, keys: Partial) {
  let result = normalized(with_sink(keys, head));
  let at = batch * u.y_batch + head * u.y_head + query * u.y_position + feature;
  {% if ALIGNED %}
  store4_y(at, result);
  {% else %}
  for (var i = 0u; i < min(4u, u.value_features - feature); i++) {
    store_y(at + i, result[i]);
  }
  {% endif %}
}
