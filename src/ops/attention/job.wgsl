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

{% if LENGTHS == "packed" %}
// Each sequence has room for its rows, and for the most that its last block can leave empty.
fn first_block(sequence: u32) -> u32 {
  return (load_lengths(sequence * 4u) * u.group_size + sequence * u.slack) / ROWS;
}

fn sequence_with(block: u32) -> u32 {
  var low = 0u;
  for (var count = u.sequences; count > 1u; count -= count / 2u) {
    low += select(0u, count / 2u, first_block(low + count / 2u) <= block);
  }
  return low;
}

{% endif %}
// Past the last row, that one again.
fn row_of(job: Job, i: u32) -> Row {
  let row = min(job.first_row + i, job.sequence.rows - 1u);
  let query = row / u.group_size;
  return Row((job.kv_head - query) * u.group_size + row, query);
}

// The first of the job's tiles, from the one at `start` on, in which some row sees a block.
fn seen_tile(job: Job, start: u32) -> u32 {
  var first = start;
  {% if BLOCKS %}
  let stride = u.splits * TILE_KEYS;
  let last = row_of(job, ROWS - 1u).query;
  while (first < job.keys.end) {
    var nearest = job.keys.end + TILE_KEYS;
    for (var query = row_of(job, 0u).query; query < last + (1u << u.block_shift); query += 1u << u.block_shift) {
      for (var head = 0u; head < u.group_size; head++) {
        nearest = min(nearest, next_block(job.batch, Row(job.kv_head * u.group_size + head, min(query, last)), first));
      }
    }
    if (nearest < first + TILE_KEYS) { break; }
    first += ((nearest - first - TILE_KEYS) / stride + 1u) * stride;
  }
  {% endif %}
  return first;
}

fn next_tile(job: Job, first: u32) -> u32 { return seen_tile(job, first + u.splits * TILE_KEYS); }

fn job_of(group: u32) -> Job {
  let unsplit = group / u.splits;
  let turn = unsplit / u.matrices;
  let matrix = unsplit - turn * u.matrices;
  // Later queries see more keys, so they start first.
  let block = u.blocks - 1u - turn;
  var job: Job;
  {% if LENGTHS == "packed" %}
  job.batch = sequence_with(block);
  job.kv_head = matrix;
  job.first_row = (block - first_block(job.batch)) * ROWS;
  {% else %}
  job.batch = matrix / u.kv_heads;
  job.kv_head = matrix - job.batch * u.kv_heads;
  job.first_row = block * ROWS;
  {% endif %}
  job.split = group - unsplit * u.splits;
  job.sequence = sequence_of(job.batch);
  let first = visible_keys(job.sequence, job.first_row / u.group_size).first & ~3u;
  job.keys.end = select(0u, visible_keys(job.sequence, row_of(job, ROWS - 1u).query).end, job.first_row < job.sequence.rows);
  job.keys.first = seen_tile(job, first + job.split * TILE_KEYS);
  return job;
}

fn q_at(job: Job, row: Row) -> u32 {
  return u.q_offset + job.sequence.batch * u.q_batch + row.head * u.q_head + (job.sequence.first + row.query) * u.q_position;
}

// Past the job's last key, that one again. It gets no weight there, but what a cache holds past its
// length may be anything, and zero times NaN is NaN.
{% for X in ["k", "v"] %}
fn {{ X }}_at(job: Job, key: u32) -> u32 {
  let place = key_place(job.sequence, job.batch, min(key, job.keys.end - 1u));
  return u.{{ X }}_offset + place.x * u.{{ X }}_batch + job.kv_head * u.{{ X }}_head + place.y * u.{{ X }}_position;
}
{% endfor %}

// Zeroes what lies past the last feature of Q and K.
fn within_head(values: vec4f, feature: u32) -> vec4f {
  return select(vec4f(), values, {{ "feature < u.features" if ALIGNED else "feature + vec4u(0u, 1u, 2u, 3u) < vec4u(u.features)" }});
}

// Gives out four features of the job's row `i`, if there are such.
fn emit(job: Job, i: u32, row: Row, feature: u32, keys: Partial) {
  if (job.first_row + i >= job.sequence.rows || feature >= u.value_features) { return; }
  let query = job.sequence.first + row.query;
  {% if SPLIT %}
  let line = (job.sequence.batch * u.heads + row.head) * u.queries + query;
  let at = (line * u.splits + job.split) * u.partial_size;
  store4_partials(at + 4u + feature, keys.sums);
  if (feature == 0u) { store4_partials(at, vec4f(keys.largest, keys.total, 0.0, 0.0)); }
  {% else %}
  store_result(job.sequence.batch, row.head, query, feature, keys);
  {% endif %}
}

// sum + matrix * vector, with no other rounding than that of four fused steps.
fn add_product(sum: vec4f, matrix: mat4x4f, vector: vec4f) -> vec4f {
  let early = fma(matrix[1], vector.yyyy, fma(matrix[0], vector.xxxx, sum));
  return fma(matrix[3], vector.wwww, fma(matrix[2], vector.zzzz, early));
}
