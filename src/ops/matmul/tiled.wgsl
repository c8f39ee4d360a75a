// A workgroup computes a TILE_M x TILE_N tile, and each thread keeps THREAD_M x THREAD_N of it in
// registers, so a value read from workgroup memory feeds many multiplies. While one step along K is
// multiplied, the next is on its way from storage.
{% import "matmul/tile_loader.wgsl" as loader %}
{% import "matmul/tiled_multiplier.wgsl" as multiplier %}
{% include "matmul/job.wgsl" %}
{% set EMITS = multiplier.EMITS %}
{% include EPILOGUE if EPILOGUE else "matmul/epilogue.wgsl" %}
{% set ELEMENT_LOAD = "load" %}
{% include "matmul/edges.wgsl" %}

{{ multiplier.declare() }}

{{ loader.declare() }}

fn whole_tile(group: u32, local: u32) {
  let job = job_of(group, {{ TILE_M }}u, {{ TILE_N }}u);
  {{ multiplier.start() }}

  var k = job.k_begin;
  {{ loader.start() }}
  {{ loader.fetch("k", first=true) }}
  for (; k < job.k_end; k += {{ TILE_K }}u) {
    let left = job.k_end - k;
    let stage = {% if BUFFERS == 2 %}min((k / {{ TILE_K }}u) & 1u, 1u){% else %}0u{% endif %};
    {{ loader.store() }}
    // Storing the tail twice spares every other step a copy of its registers.
    if (left < {{ TILE_K }}u) {
      {{ loader.store(masked=true) }}
    }
    workgroupBarrier();
    if (left > {{ TILE_K }}u) {
      {{ loader.fetch("k + " ~ TILE_K ~ "u") }}
    }
    {{ multiplier.multiply() }}
    {{ "workgroupBarrier();" if BUFFERS == 1 }}
  }

  {{ multiplier.emit() }}
}
