// With few rows in A, the time goes into reading B, so each code is read once, straight into
// registers. A team of threads computes ROWS x COLUMNS results: its members take turns along K, a
// chunk of WORDS words at a time, and fold their sums at the end. Only LANES neighbouring threads
// are of one team. The next ones read the same values of A, which costs the cache less.
{% include "quantized/codes.wgsl" %}

alias Total = f32;
fn combine(a: Total, b: Total) -> Total { return a + b; }
{% from "shader/lib/workgroup_reduce.wgsl" import workgroup_reduce %}
{{ workgroup_reduce("Total", "combine") }}

const LANES = {{ LANES }}u;
const COLUMNS = {{ COLUMNS }}u;
var<workgroup> shared_sums: array<array<f32, THREADS + 1u>, COLUMNS>;

fn chunk_at(at: u32) -> vec4u {
  return {% if WORDS == 4 %}load4_b(at){% else %}vec4u(load_b(at), load_b(at + 1u), 0u, 0u){% endif %};
}

fn a_values(row: u32, k: u32) -> vec4f {
  let values = load4_a(row * u.k + k);
  return {% if RAGGED %}select(vec4f(), values, k + vec4u(0u, 1u, 2u, 3u) < vec4u(u.k)){% else %}values{% endif %};
}

fn dot_onto(sum: f32, a: vec4f, w: vec4f) -> f32 { return fma(a.w, w.w, fma(a.z, w.z, fma(a.y, w.y, fma(a.x, w.x, sum)))); }

// Each thread adds up one column for COLUMNS members, so that none idles and little is left to fold.
fn emit(local: u32, row: u32, first_column: u32) {
  let own = local & (COLUMNS - 1u);
  let sum = 0.0{% for c in range(COLUMNS) %} + shared_sums[own][(local & ~(COLUMNS - 1u)) + {{ c }}u]{% endfor %};
  let member = (local & (u.members - 1u)) / COLUMNS;
  let total = workgroup_reduce(sum, local, member, u.members / COLUMNS, COLUMNS);
  let column = first_column + (local >> u.members_log2) * COLUMNS + own;
  if (member == 0u && row < u.m && column < u.n) {
    store_y(row * u.n + column, total{% if BIAS %} + load_bias(column){% endif %});
  }
}

fn kernel(group: u32, local: u32) {
  let team = (local / LANES) & (u.teams - 1u);
  let member = ((local / LANES) >> u.teams_log2) * LANES + (local & (LANES - 1u));
  let across = group / u.bands;
  let row = (group - across * u.bands) * {{ ROWS }}u;
  let first_column = across * u.teams * COLUMNS;
  let column = first_column + team * COLUMNS;

  {% for c in range(COLUMNS) %}
  {% for r in range(ROWS) %}
  var sum{{ r }}_{{ c }} = 0.0;
  {% endfor %}
  {% endfor %}
  // The columns' addresses hang on this one. Given one each, they would fill the registers.
  var at = column * u.words_in_row + member * {{ WORDS }}u;
  for (var chunk = member; chunk < u.chunks; chunk += u.members) {
    let block = chunk >> u.chunks_in_block_log2;
    let first_scale = (at / {{ WORDS }}u) >> u.chunks_in_block_log2;
    {% for c in range(COLUMNS) %}
    var words{{ c }}: vec4u;
    var scale_word{{ c }}: u32;
    {% endfor %}
    // K is never 0 here. Behind a branch these loads start at once, rather than each at its use.
    {% if LOADS_FIRST %}if (u.k > 0u) {% endif %}{
      {% for c in range(COLUMNS) %}
      words{{ c }} = chunk_at(at + {{ c }}u * u.words_in_row);
      scale_word{{ c }} = word_scales(first_scale + {{ c }}u * u.blocks);
      {% endfor %}
    }
    {% for c in range(COLUMNS) %}
    let scale{{ c }} = scale_from(scale_word{{ c }}, first_scale + {{ c }}u * u.blocks);
    let zero_point{{ c }} = zero_point_of(column + {{ c }}u, block);
    {% for r in range(ROWS) %}
    var part{{ r }}_{{ c }} = 0.0;
    {% endfor %}
    {% endfor %}
    {% for q in range(WORDS * QUADS_IN_WORD) %}
    {
      {% for r in range(ROWS) %}
      let a{{ r }} = a_values(row + {{ r }}u, chunk * {{ WORDS * QUADS_IN_WORD * 4 }}u + {{ q * 4 }}u);
      {% endfor %}
      {% for c in range(COLUMNS) %}
      let w{{ c }} = centred_codes(words{{ c }}[{{ q // QUADS_IN_WORD }}], {{ q % QUADS_IN_WORD }}u, zero_point{{ c }});
      {% for r in range(ROWS) %}
      part{{ r }}_{{ c }} = dot_onto(part{{ r }}_{{ c }}, a{{ r }}, w{{ c }});
      {% endfor %}
      {% endfor %}
    }
    {% endfor %}
    {% for c in range(COLUMNS) %}
    {% for r in range(ROWS) %}
    sum{{ r }}_{{ c }} = fma(part{{ r }}_{{ c }}, scale{{ c }}, sum{{ r }}_{{ c }});
    {% endfor %}
    {% endfor %}
    at += u.members * {{ WORDS }}u;
  }

  {% for r in range(ROWS) %}
  {% if r > 0 %}
  workgroupBarrier();
  {% endif %}
  {% for c in range(COLUMNS) %}
  shared_sums[{{ c }}][team * u.members + member] = sum{{ r }}_{{ c }};
  {% endfor %}
  workgroupBarrier();
  emit(local, row + {{ r }}u, first_column);
  {% endfor %}
}
