{# Multiplies the tiles of tiles.wgsl by dot products. A thread keeps four columns of ROWS rows. #}
{% set APART = THREADS // (TILE // 4) %}
{% set ROWS = TILE // APART %}

{% macro declare() %}
var<workgroup> tile: array<vec4u, {{ TILE_VECTORS }}>;
fn put_vector(i: u32, vector: vec4u) { tile[i] = vector; }
fn word_at(i: u32) -> u32 { return tile[i / 4u][i % 4u]; }
{% endmacro %}

{% macro start() %}
  {% for i in range(ROWS) %}
  var sums{{ i }} = vec4i();
  {% endfor %}
{% endmacro %}

{% macro multiply() %}
  for (var each = 0u; each < SLOTS; each++) {
    {% for j in range(4) %}
    let y{{ j }} = tile[(TILE + {{ j }}u * QUARTER + local % QUARTER) * PITCH + each];
    {% endfor %}
    {% for i in range(ROWS) %}
    let x{{ i }} = tile[({{ i * APART }}u + local / QUARTER) * PITCH + each];
    sums{{ i }} = vec4i({% for j in range(4) %}add_dot16(sums{{ i }}[{{ j }}], x{{ i }}, y{{ j }}), {% endfor %});
    {% endfor %}
  }
{% endmacro %}

{% macro emit() %}
  // The sums move up in turn, so that they stay in registers with one copy of the epilogue.
  for (var line = local / QUARTER; line < TILE; line += {{ APART }}u) {
    emit4(sums0, job, line, columns);
    {% for i in range(1, ROWS) %}
    sums{{ i - 1 }} = sums{{ i }};
    {% endfor %}
  }
{% endmacro %}
