// A workgroup computes a TILE_M x TILE_N tile on tensor cores, and each subgroup keeps
// PART_M x PART_N of it as float32 matrices. While one step along K is multiplied, the next is on
// its way from storage. The order of the loop's statements matters: orders that differ from it by
// little have taken twice as long.
{% import "matmul/tile_loader.wgsl" as loader %}
{% import "matmul/tensor_multiplier.wgsl" as multiplier %}
{% include "matmul/job.wgsl" %}
{% set EMITS = multiplier.EMITS %}
{% include EPILOGUE if EPILOGUE else "matmul/epilogue.wgsl" %}
{% set ELEMENT_LOAD = "half" %}
{% include "matmul/edges.wgsl" %}

{{ multiplier.declare() }}

{{ loader.declare() }}

fn whole_tile(group: u32, local: u32) {
  let job = job_of(group, {{ TILE_M }}u, {{ TILE_N }}u);
  {{ multiplier.start() }}

  // Tensor cores idle between the two barriers. So the steps go backwards, and the tail, the only
  // one to mask, is stored before the loop.
  let left = ((job.k_end - job.k_begin - 1u) & {{ TILE_K - 1 }}u) + 1u;
  var k = job.k_end - left;
  var stage = 0u;
  {{ loader.start() }}
  {{ loader.fetch("k", first=true) }}
  {{ loader.store(masked=true) }}
  loop {
    let more = k > job.k_begin;
    {{ multiplier.multiply_early() }}
    if (more) {
      {{ loader.fetch("k - " ~ TILE_K ~ "u") }}
    }
    workgroupBarrier();
    {{ multiplier.multiply() }}
    k -= {{ TILE_K }}u;
    {{ "workgroupBarrier();" if BUFFERS == 1 else "stage ^= 1u;" }}
    {{ loader.store() }}
    // Not before the stores, which would then no longer overlap the multiplies.
    if (!more) { break; }
  }
  {{ multiplier.multiply_last() }}
  workgroupBarrier();

  {{ multiplier.emit() }}
}
