{# The tile multiplier of tiled.wgsl. An operand lies in workgroup memory as it does in storage, or
   transposed, so its vectors there run along K or across it. #}
{% from "matmul/tile_indices.wgsl" import wrapped %}
{% set ACROSS = TILE_N // THREAD_N %}
{% set DOWN = TILE_M // THREAD_M %}
{% set A_ALONG_K = a.along_k and not a.transposed %}
{% set B_ALONG_K = b.along_k and not b.transposed %}
{% set VEC4S = THREAD_N // 4 %}
{# How many vec4s of sums an operator's own epilogue gets at once. #}
{% set EMITS = min(THREAD_M * VEC4S, 8 if Y_VEC4 else 2) %}

{# `owners` threads share the operand's side, and take turns at it, by one line or by four. #}
{% macro declare_tile(x, owners, by_fours) %}
{% set X = x.name %}
{% if x.along_k and not x.transposed %}
// By stage, then which of a thread's lines, which thread, and which slot.
var<workgroup> tile_{{ X }}: array<array<array<array<Vector, {{ x.pitch }}>, {{ owners }}>, {{ x.lines // owners }}>, {{ BUFFERS }}>;
fn write_tile_{{ X }}(stage: u32, line: u32, slot: u32, value: Vector) {
  {% if by_fours %}
  tile_{{ X }}[stage][line / {{ owners * 4 }}u * 4u + (line & 3u)][(line / 4u) & {{ owners - 1 }}u][slot] = value;
  {% else %}
  tile_{{ X }}[stage][line / {{ owners }}u][line & {{ owners - 1 }}u][slot] = value;
  {% endif %}
}
{% else %}
var<workgroup> tile_{{ X }}: array<array<array<Vector, {{ x.pitch }}>, {{ TILE_K }}>, {{ BUFFERS }}>;
fn write_tile_{{ X }}(stage: u32, line: u32, slot: u32, value: Vector) { tile_{{ X }}[stage][line][slot] = value; }
{% endif %}
{% endmacro %}

{# Points `place` at vector `i` of B's first stage. #}
{% macro lend() %}
  {% set slots = (TILE_K if B_ALONG_K else TILE_N) // 4 %}
  let line = i / {{ slots }}u;
  let place = &tile_b[0]{% if B_ALONG_K %}[line / {{ ACROSS }}u][line & {{ ACROSS - 1 }}u]{% else %}[line]{% endif %}[{{ wrapped("i", slots) }}];
{% endmacro %}

{% macro declare() %}
// Workgroup memory is nested arrays, because WebGPU clamps every index that is not a constant:
// this way a few clamps serve all reads, where a flat array would spend an eighth of the loop on them.
alias Vector = vec4f;
{{ declare_tile(a, DOWN, by_fours=false) }}
{{ declare_tile(b, ACROSS, by_fours=not b.interleaved) }}

// Zeroes the values of a vector that starts at `k` from `left` on.
fn masked(vector: Vector, k: u32, left: u32) -> Vector {
  return select(Vector(), vector, k + vec4u(0u, 1u, 2u, 3u) < vec4u(left));
}
{% if EDGES %}

fn put_total(i: u32, total: Total) {
  {{ lend() }}
  *place = total;
}
fn get_total(i: u32) -> Total {
  {{ lend() }}
  return *place;
}
{% endif %}
{% endmacro %}

{% macro start() %}
  // Threads in squares of four share their reads in pairs, which doubles the rate of wide reads.
  let tx = ((local / 4u * 2u) & {{ ACROSS - 1 }}u) + (local & 1u);
  let ty = ((local / {{ ACROSS * 2 }}u * 2u) & {{ DOWN - 1 }}u) + ((local / 2u) & 1u);
  {% for i in range(THREAD_M) %}
  {% for j in range(THREAD_N // 4) %}
  var sum{{ i }}_{{ j }} = vec4f();
  {% endfor %}
  {% endfor %}
{% endmacro %}

{# Adds to the thread's row `i` the products at `s` among the four values of K in slot `q`.
   Each vector is read just before its first use. #}
{% macro multiply_row(i, q, s) %}
  {% if A_ALONG_K and s == 0 %}
  let x{{ i }} = tile_a[stage][{{ i }}][ty][{{ q }}];
  {% elif not A_ALONG_K and i % 4 == 0 %}
  let x{{ s }}_{{ i // 4 }} = tile_a[stage][{{ q * 4 + s }}][ty + {{ i // 4 * DOWN }}u];
  {% endif %}
  {% set x = "x" ~ i ~ "[" ~ s ~ "]" if A_ALONG_K else "x" ~ s ~ "_" ~ i // 4 ~ "[" ~ i % 4 ~ "]" %}
  {% for j in range(THREAD_N // 4) %}
  {% if B_ALONG_K and i == 0 and s == 0 %}
  let y{{ j }} = transpose(mat4x4f({% for c in range(4) %}tile_b[stage][{{ j * 4 + c }}][tx][{{ q }}], {% endfor %}));
  {% elif not B_ALONG_K and i == 0 %}
  let y{{ s }}_{{ j }} = tile_b[stage][{{ q * 4 + s }}][tx + {{ j * ACROSS }}u];
  {% endif %}
  {% set y = "y" ~ j ~ "[" ~ s ~ "]" if B_ALONG_K else "y" ~ s ~ "_" ~ j %}
  sum{{ i }}_{{ j }} = fma(vec4f({{ x }}), {{ y }}, sum{{ i }}_{{ j }});
  {% endfor %}
{% endmacro %}

{# One step, four values of K at a time, in the order that uses up each vector of A soonest. #}
{% macro multiply() %}
  {% for q in range(TILE_K // 4) %}
  {
    {% for outer in range(THREAD_M if A_ALONG_K else 4) %}
    {% for inner in range(4 if A_ALONG_K else THREAD_M) %}
    {{ multiply_row(outer, q, inner) if A_ALONG_K else multiply_row(inner, q, outer) }}
    {% endfor %}
    {% endfor %}
  }
  {% endfor %}
{% endmacro %}

{# Where Y takes single stores, neighbouring threads own neighbouring columns, to merge them. #}
{% set APART = 1 if not b.interleaved else ACROSS if B_ALONG_K else TILE_N // 4 %}
{% macro column(j) %}
  {% if not b.interleaved %}
  job.column + (tx + {{ j * ACROSS }}u) * 4u
  {% else %}
  job.column + tx + {{ j * ACROSS * (4 if B_ALONG_K else 1) }}u
  {% endif %}
{% endmacro %}

{% macro emit() %}
  {% for i in range(THREAD_M) %}
  {% if A_ALONG_K %}
  let row{{ i }} = job.row + ty + {{ i * DOWN }}u;
  {% else %}
  let row{{ i }} = job.row + (ty + {{ i // 4 * DOWN }}u) * 4u + {{ i % 4 }}u;
  {% endif %}
  {% for j in range(VEC4S) %}
  {% set done = i * VEC4S + j + 1 %}
  {% if EPILOGUE and done % EMITS == 0 %}
  emit_all(array({% for n in range(done - EMITS, done) %}sum{{ n // VEC4S }}_{{ n % VEC4S }}, {% endfor %}), job.matrix,
           array({% for n in range(done - EMITS, done) %}vec2u(row{{ n // VEC4S }}, {{ column(n % VEC4S) }}), {% endfor %}), {{ APART }}u);
  {% elif not EPILOGUE and b.interleaved %}
  emit_apart(sum{{ i }}_{{ j }}, job.matrix, row{{ i }}, {{ column(j) }}, {{ APART }}u);
  {% elif not EPILOGUE %}
  emit4(sum{{ i }}_{{ j }}, job.matrix, row{{ i }}, {{ column(j) }});
  {% endif %}
  {% endfor %}
  {% endfor %}
{% endmacro %}
