// A workgroup scans one split of a few lines, tile after tile. `along` threads share a line, and
// each scans ITEMS consecutive elements in registers, so that only their totals meet. With TOTALS,
// it gives just the split's total, from which the workgroups of the next pass start.
{% from "shader/lib/workgroup_scan.wgsl" import workgroup_scan %}
{% include "scan/formulas.wgsl" %}
{{ workgroup_scan("Partial", "merge", "IDENTITY") }}
const ITEMS = {{ ITEMS }}u;

{% if STAGED %}
// Where lines lie along memory, neighbouring threads load and store neighbouring elements, and
// trade them here. One slot in 33 is skipped, so that they meet different banks both ways.
var<workgroup> stage: array<Element_x, THREADS * ITEMS * 33u / 32u>;
fn slot(i: u32) -> u32 { return i + i / 32u; }
{% endif %}

fn kernel(group: u32, local: u32) {
  let split = group % u.splits;
  let column = local & (u.across - 1u);
  let index = (local / u.across) & (u.along - 1u);
  // The first of the threads that share `across` lines.
  let corner = local & ~(u.across * u.along - 1u);
  let line = group / u.splits * (THREADS / u.along) + corner / u.along + column;
  let outer = line / u.inner;
  let origin = outer * (u.size - 1u) * u.inner + line + u.offset;
  let size = select(0u, u.size, line < u.lines);

  var carry = IDENTITY;
  {% if CARRIES %}
  for (var earlier = index; earlier < split; earlier += u.along) {
    carry = merge(carry, load_totals(earlier * u.lines + line));
  }
  carry = workgroup_scan(carry, local, index, u.along, u.across).total;
  {% endif %}

  let end = min((split + 1u) * u.share, u.size);
  for (var tile = split * u.share; tile < end; tile += u.along * ITEMS) {
    {% for j in range(ITEMS) %}
    // Where in the tile the thread's element {{ j }} lies, and the one that it loads and stores.
    let own{{ j }} = index * ITEMS + {{ j }}u;
    let moved{{ j }} = {% if STAGED or TOTALS %}index + {{ j }}u * u.along{% else %}own{{ j }}{% endif %};
    var x{{ j }} = load_x(origin + (tile + moved{{ j }}) * u.step);
    {% endfor %}

    {% if TOTALS %}
    var total = IDENTITY;
    {% for j in range(ITEMS) %}
    total = merge(total, select(IDENTITY, prepare(x{{ j }}, 0u), tile + moved{{ j }} < size));
    {% endfor %}
    carry = merge(carry, total);
    {% else %}
    {% if STAGED %}
    let base = corner * ITEMS + column;
    {% for j in range(ITEMS) %}
    stage[slot(base + moved{{ j }} * u.across)] = x{{ j }};
    {% endfor %}
    workgroupBarrier();
    {% for j in range(ITEMS) %}
    x{{ j }} = stage[slot(base + own{{ j }} * u.across)];
    {% endfor %}
    {% endif %}

    // What lies past the line's end comes last, so it reaches no result that is stored.
    let prefix0 = IDENTITY;
    {% for j in range(ITEMS) %}
    let prefix{{ j + 1 }} = merge(prefix{{ j }}, prepare(x{{ j }}, 0u));
    {% endfor %}
    let scanned = workgroup_scan(prefix{{ ITEMS }}, local, index, u.along, u.across);
    let before = merge(carry, scanned.before);
    carry = merge(carry, scanned.total);
    {% for j in range(ITEMS) %}
    x{{ j }} = finish(merge(before, prefix{{ j if EXCLUSIVE else j + 1 }}));
    {% endfor %}

    {% if STAGED %}
    {% for j in range(ITEMS) %}
    stage[slot(base + own{{ j }} * u.across)] = x{{ j }};
    {% endfor %}
    workgroupBarrier();
    {% for j in range(ITEMS) %}
    x{{ j }} = stage[slot(base + moved{{ j }} * u.across)];
    {% endfor %}
    {% endif %}
    {% for j in range(ITEMS) %}
    if (tile + moved{{ j }} < size) { store_y(origin + (tile + moved{{ j }}) * u.step, x{{ j }}); }
    {% endfor %}
    {% endif %}
  }

  {% if TOTALS %}
  let total = workgroup_scan(carry, local, index, u.along, u.across).total;
  if (index == 0u && line < u.lines) { store_totals(split * u.lines + line, total); }
  {% endif %}
}
