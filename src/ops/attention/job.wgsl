// What one workgroup of an attention kernel takes: ROWS rows, which share a head of K and V, and
// every u.splits-th tile of the keys that they see. Rows count the heads of a group first, and then
// the queries, so that a workgroup's rows see nearly the same keys.
{% include "attention/partial.wgsl" %}
{% include "attention/masks.wgsl" %}
{% if not SPLIT %}
{% include "attention/result.wgsl" %}
{% endif %}

const ROWS = {{ ROWS }}u;
const TILE_KEYS = {{ TILE_KEYS }}u;

struct Job { batch: u32, kv_head: u32, first_row: u32, split: u32, sequence: Sequence, keys: Keys }

fn job_of(group: u32) -> Job {
  let unsplit = group / u.splits;
  let turn = unsplit / u.matrices;
  let matrix = unsplit - turn * u.matrices;
  let batch = matrix / u.kv_heads;
  // Later queries see more keys, so they start first.
  let first_row = (u.blocks - 1u - turn) * ROWS;
  let split = group - unsplit * u.splits;
  let sequence = sequence_of(batch);
  let first = visible_keys(sequence, first_row / u.group_size).first & ~3u;
  let end = visible_keys(sequence, (min(first_row + ROWS, u.rows) - 1u) / u.group_size).end;
  return Job(batch, matrix - batch * u.kv_heads, first_row, split, sequence, Keys(first + split * TILE_KEYS, end));
}

// Past the last row, that one again.
fn row_of(job: Job, i: u32) -> Row {
  let row = min(job.first_row + i, u.rows - 1u);
  let query = row / u.group_size;
  return Row((job.kv_head - query) * u.group_size + row, query);
}

fn q_at(job: Job, row: Row) -> u32 {
  return u.q_offset + job.batch * u.q_batch + row.head * u.q_head + row.query * u.q_position;
}

// Past the job's last key, that one again. It gets no weight there, but what a cache holds past its
// length may be anything, and zero times NaN is NaN.
{% for X in ["k", "v"] %}
fn {{ X }}_at(job: Job, key: u32) -> u32 {
  return u.{{ X }}_offset + job.batch * u.{{ X }}_batch + job.kv_head * u.{{ X }}_head + min(key, job.keys.end - 1u) * u.{{ X }}_position;
}
{% endfor %}

// Zeroes what lies past the last feature of Q and K.
fn within_head(values: vec4f, feature: u32) -> vec4f {
  return select(vec4f(), values, {{ "feature < u.features" if ALIGNED else "feature + vec4u(0u, 1u, 2u, 3u) < vec4u(u.features)" }});
}

// Gives out four features of the job's row `i`, if there are such.
fn emit(job: Job, i: u32, row: Row, feature: u32, keys: Partial) {
  if (job.first_row + i >= u.rows || feature >= u.value_features) { return; }
  {% if SPLIT %}
  let line = (job.batch * u.heads + row.head) * u.queries + row.query;
  let at = (line * u.splits + job.split) * u.partial_size;
  store4_partials(at + 4u + feature, keys.sums);
  if (feature == 0u) { store4_partials(at, vec4f(keys.largest, keys.total, 0.0, 0.0)); }
  {% else %}
  store_result(job.batch, row.head, row.query, feature, keys);
  {% endif %}
}

// sum + matrix * vector, with no other rounding than that of four fused steps.
fn add_product(sum: vec4f, matrix: mat4x4f, vector: vec4f) -> vec4f {
  let early = fma(matrix[1], vector.yyyy, fma(matrix[0], vector.xxxx, sum));
  return fma(matrix[3], vector.wwww, fma(matrix[2], vector.zzzz, early));
}
