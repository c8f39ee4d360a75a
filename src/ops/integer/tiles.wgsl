// A workgroup computes a square tile of the result from signed bytes, and takes the zero points off
// at the end: sum((a - za)(b - zb)) = sum(ab) - zb sum(a) - za (sum(b) - K zb).
//
// Workgroup memory holds the tile's lines, A's rows and then B's columns, as vectors of 16 along K.
// For each step, half of the threads load A and half load B: one slot of four lines each, a quarter
// of the tile apart. B's lines are dealt out so that those four are neighbouring columns.
{% from "shader/lib/broadcast.wgsl" import broadcast_offsets %}
{% import "integer/dot_multiplier.wgsl" as dots %}
{% import "integer/tensor_multiplier.wgsl" as tensors %}
{% set multiplier = tensors if TENSOR else dots %}
const TILE = {{ TILE }}u;
const QUARTER = TILE / 4u;
const SLOTS = {{ SLOTS }}u;
const PITCH = SLOTS + 1u;

struct Job { matrix: u32, a: u32, b: u32, row: u32, column: u32 }

{{ broadcast_offsets("u32") }}
{% include "integer/zero_points.wgsl" %}
{% include "integer/loaders.wgsl" %}
{% include "integer/epilogue.wgsl" %}

{% if PACKED_DOT %}
fn dot4(x: u32, y: u32) -> i32 { return dot4I8Packed(x, y); }
{% else %}
fn bytes_of(word: u32) -> vec4i { return vec4i(vec4u(word) << vec4u(24u, 16u, 8u, 0u)) >> vec4u(24u); }
fn dot4(x: u32, y: u32) -> i32 { return dot(bytes_of(x), bytes_of(y)); }
{% endif %}
fn add_dot16(sum: i32, x: vec4u, y: vec4u) -> i32 {
  return sum + dot4(x.x, y.x) + dot4(x.y, y.y) + dot4(x.z, y.z) + dot4(x.w, y.w);
}

{{ multiplier.declare() }}

fn job_of(group: u32) -> Job {
  let line = group / u.tiles_across;
  let matrix = line / u.tiles_down;
  let operands = offsets_of(matrix);
  return Job(matrix, operands[0], operands[1], (line - matrix * u.tiles_down) * TILE, (group - line * u.tiles_across) * TILE);
}

// Among the threads that load one operand, neighbours read neighbouring memory.
fn loader_of(is_b: bool, quarter: u32, slot: u32) -> u32 {
  return select(quarter * SLOTS + slot, THREADS / 2u + slot * QUARTER + quarter, is_b);
}

fn kernel(group: u32, local: u32) {
  let job = job_of(group);
  let is_b = local >= THREADS / 2u;
  let quarter = select(local / SLOTS, local % QUARTER, is_b);
  let slot = select(local % SLOTS, (local % (THREADS / 2u)) / QUARTER, is_b);
  let source = source_of(job, is_b, quarter);
  var next = fetch(source, is_b, slot);
  var terms = terms_of(job, local);
  var totals = vec4i();
  {{ multiplier.start() }}

  for (var first = 0u; first < u.vectors; first += SLOTS) {
    let vectors = decoded(next, is_b, first + slot);
    {% for j in range(4) %}
    put_vector((select(0u, TILE, is_b) + {{ j }}u * QUARTER + quarter) * PITCH + slot, vectors[{{ j }}]);
    totals[{{ j }}] = add_dot16(totals[{{ j }}], vectors[{{ j }}], vec4u(0x01010101u));
    {% endfor %}
    workgroupBarrier();
    if (first + SLOTS < u.vectors) { next = fetch(source, is_b, first + SLOTS + slot); }
    {{ multiplier.multiply() }}
    workgroupBarrier();
  }

  put_vector(local, vec4u(totals));
  workgroupBarrier();
  if (local < 2u * TILE) {
    for (var each = 0u; each < SLOTS; each++) {
      terms.total += i32(word_at(loader_of(local >= TILE, local % QUARTER, each) * 4u + local % TILE / QUARTER));
    }
    line_terms[local] = terms;
  }
  workgroupBarrier();

  let columns = columns_of(local % QUARTER);
  {{ multiplier.emit() }}
}
