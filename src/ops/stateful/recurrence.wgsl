// A workgroup takes some columns of one head's state through a sequence. A thread holds 16 rows of a
// column in registers, and SLICES threads share the column. With the token's factors f, and the
// column S after its decay, a step is
//   update = f.x * value - f.y * dot(key, S)
//   result = f.z * dot(query, S) + f.w * update
//   S += key * update
// Both products are of the old S, so a token costs one barrier.
{% include "stateful/sequences.wgsl" %}
{% include "stateful/heads.wgsl" %}

const COLUMNS = THREADS / {{ SLICES }}u;
// Tokens take the two halves in turn.
var<workgroup> partials: array<vec2f, 2u * THREADS>;

alias Rows = mat4x4f;
fn dot16(a: Rows, b: Rows) -> f32 { return (dot(a[0], b[0]) + dot(a[1], b[1])) + (dot(a[2], b[2]) + dot(a[3], b[3])); }

// Its loads are started a step early.
struct Token { query: array<Fetched_query, 4>, key: array<Fetched_key, 4>, value: Fetched_value, factors: vec4f, decays: Rows }

fn fetch_token(t: u32, head: u32, row: u32, column: u32) -> Token {
  let gates = (t * u.heads + head) * u.gate_pitch;
  var token: Token;
  {% for i in range(4) %}
  token.query[{{ i }}] = fetch4_query(query_at(t, head) + row + {{ 4 * i }}u);
  token.key[{{ i }}] = fetch4_key(key_at(t, head) + row + {{ 4 * i }}u);
  {% if DECAYS == 2 %}
  token.decays[{{ i }}] = load4_gates(gates + row + {{ 4 * i + 4 }}u);
  {% endif %}
  {% endfor %}
  {% if DECAYS == 1 %}
  token.decays[0].x = load_gates(gates + 4u);
  {% endif %}
  token.value = fetch4_value(u.value_first + t * u.value_pitch + head / u.per_state * u.value_width + column);
  token.factors = load4_gates(gates);
  return token;
}

{% macro store_rows(name) %}
fn store_rows_{{ name }}(first: u32, row: u32, state: Rows) {
  {% for i in [0, 4, 8, 12] if ALONG_KEY else range(16) %}
  {% if ALONG_KEY %}
  store4_{{ name }}(first + {{ i }}u, state[{{ i // 4 }}]);
  {% else %}
  if (row + {{ i }}u < u.key_width) { store_{{ name }}(first + {{ i }}u * u.row_stride, state[{{ i // 4 }}][{{ i % 4 }}]); }
  {% endif %}
  {% endfor %}
}
{% endmacro %}
{{ store_rows("present") }}
{% if EVERY_STATE %}
{{ store_rows("states") }}
{% endif %}

{% if PAST %}
fn load_rows(first: u32) -> vec4f {
  {% if ALONG_KEY %}
  return load4_past(first);
  {% else %}
  return vec4f(load_past(first), load_past(first + u.row_stride), load_past(first + 2u * u.row_stride), load_past(first + 3u * u.row_stride));
  {% endif %}
}
{% endif %}

fn kernel(group: u32, local: u32) {
  let column = group % u.tiles * COLUMNS + local % COLUMNS;
  let head = group / u.tiles % u.heads;
  let sequence = group / u.tiles / u.heads;
  let row = local / COLUMNS * 16u;
  let range = range_of(sequence);

  let state_size = u.state_heads * u.key_width * u.value_width;
  let slot_size = u.sequences * state_size;
  let in_state = head / u.per_state * u.key_width * u.value_width + row * u.row_stride + column * u.column_stride;
  let in_last_slot = (u.slots - 1u) * slot_size + sequence * state_size + in_state;
  // Heads that share a state each compute it, and the first writes it.
  let stores = column < u.value_width && head % u.per_state == 0u;

  var state = Rows();
  {% if WINDOW %}
  for (var age = u.length; age < u.slots; age++) {
    if (stores) { store_rows_present(in_last_slot - age * slot_size, row, state); }
  }
  {% endif %}
  {% for i in range(4 if PAST else 0) %}
  state[{{ i }}] = within_head(load_rows(in_last_slot + {{ 4 * i }}u * u.row_stride), row + {{ 4 * i }}u);
  {% endfor %}

  var next = fetch_token(range.x, head, row, column);
  for (var t = range.x; t < range.y; t++) {
    let token = next;
    next = fetch_token(t + 1u, head, row, column);
    var query: Rows;
    var key: Rows;
    {% for i in range(4) %}
    query[{{ i }}] = within_head(decode4_query(token.query[{{ i }}]), row + {{ 4 * i }}u);
    key[{{ i }}] = within_head(decode4_key(token.key[{{ i }}]), row + {{ 4 * i }}u);
    {% if DECAYS == 2 %}
    state[{{ i }}] *= within_head(token.decays[{{ i }}], row + {{ 4 * i }}u);
    {% elif DECAYS == 1 %}
    state[{{ i }}] *= token.decays[0].x;
    {% endif %}
    {% endfor %}

    let half = t % 2u * THREADS;
    partials[half + local] = vec2f(dot16(key, state), dot16(query, state));
    workgroupBarrier();
    var products = vec2f();
    {% for slice in range(SLICES) %}
    products += partials[half + {{ slice }}u * COLUMNS + local % COLUMNS];
    {% endfor %}

    let f = token.factors;
    let update = f.x * decode4_value(token.value).x - f.y * products.x;
    state += key * update;
    if (row == 0u && column < u.value_width) {
      store_y((t * u.heads + head) * u.value_width + column, f.z * products.y + f.w * update);
    }
    {% if WINDOW %}
    let age = range.y - 1u - t;
    if (stores && age < u.slots) { store_rows_present(in_last_slot - age * slot_size, row, state); }
    {% elif EVERY_STATE %}
    if (stores) { store_rows_states(t * state_size + in_state, row, state); }
    {% endif %}
  }
  {% if not WINDOW %}
  if (stores) { store_rows_present(in_last_slot, row, state); }
  {% endif %}
}
