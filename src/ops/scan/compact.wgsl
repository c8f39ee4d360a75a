// A workgroup writes the coordinates of the selected elements of one split. It lists each tile's in
// workgroup memory first, so that its stores are in order however few are selected.
{% from "shader/lib/workgroup_scan.wgsl" import workgroup_scan %}
{% include "scan/selected.wgsl" %}
{{ workgroup_scan("u32", "add", "0u") }}

var<workgroup> list: array<u32, TILE>;

// Axes count from the last.
fn put(number: u32, position: u32) {
  var rest = position;
  {% for j in range(AXES) %}
  if (u.rank == {{ j + 1 }}u) {
    store_y(number, vec2u(rest, 0u));
    return;
  }
  {% if not loop.last %}
  store_y((u.rank - {{ j + 1 }}u) * u.count + number, vec2u(rest % u.size{{ j }}, 0u));
  rest /= u.size{{ j }};
  {% endif %}
  {% endfor %}
}

fn kernel(group: u32, local: u32) {
  var found = 0u;
  {% if CARRIES %}
  for (var earlier = local; earlier < group; earlier += THREADS) { found += load_counts(earlier).x; }
  found = workgroup_scan(found, local, local, THREADS, 1u).total;
  {% endif %}

  let end = min((group + 1u) * u.share, u.tested);
  for (var tile = group * u.share; tile < end; tile += TILE) {
    let first = tile + 8u * local;
    let bits = selected_from(first);
    let scanned = workgroup_scan(countOneBits(bits), local, local, THREADS, 1u);
    {% for j in range(8) %}
    if (extractBits(bits, {{ j }}u, 1u) == 1u) { list[scanned.before + countOneBits(extractBits(bits, 0u, {{ j }}u))] = first + {{ j }}u; }
    {% endfor %}
    workgroupBarrier();
    // The output has room for `count`, right or wrong.
    for (var i = local; i < scanned.total && found + i < u.count; i += THREADS) { put(found + i, list[i]); }
    found += scanned.total;
  }
  if (local == 0u && end == u.tested && found != u.count) { report(vec2u(found, 0u), u.count); }
}
