// Every workgroup finds the targets of all the updates, and chains the updates by a hash of them.
// A thread then writes one unit of an update, unless a later one has the same target.
{% include "scatter/named_slice.wgsl" %}
const MOST = {{ MOST_UPDATES }}u;
var<workgroup> targets: array<u32, MOST>;
// A chain ends in MOST.
var<workgroup> heads: array<atomic<u32>, MOST>;
var<workgroup> links: array<u32, MOST>;

fn hash_of(slice: u32) -> u32 { return ((slice * 0x9e3779b1u) >> 16u) & (MOST - 1u); }

fn kernel(group: u32, local: u32) {
  for (var i = local; i < MOST; i += THREADS) { atomicStore(&heads[i], MOST); }
  for (var i = local; i < u.updates; i += THREADS) { targets[i] = named_slice(i); }
  workgroupBarrier();
  for (var i = local; i < u.updates; i += THREADS) { links[i] = atomicExchange(&heads[hash_of(targets[i])], i); }
  workgroupBarrier();
  let at = group * THREADS + local;
  let update = at / u.slice;
  if (update >= u.updates) { return; }
  let mine = targets[update];
  for (var other = atomicLoad(&heads[hash_of(mine)]); other < MOST; other = links[other]) {
    if (other > update && targets[other] == mine) { return; }
  }
  store_y(mine * u.slice + (at - update * u.slice), load_updates(at));
}
