{# The tile multiplier of tiled.wgsl. An operand lies in workgroup memory as it does in storage, or
   transposed, so its vectors there run along K or across it.

   The threads form SLICES teams. Each sums the whole tile over its own slice of every step, and they
   add up at the end. So a small tile keeps a core busy, while its threads still keep many sums each. #}
{% from "matmul/tile_indices.wgsl" import wrapped %}
{% set ACROSS = TILE_N // THREAD_N %}
{% set DOWN = TILE_M // THREAD_M %}
{% set A_ALONG_K = a.along_k and not a.transposed %}
{% set B_ALONG_K = b.along_k and not b.transposed %}
{% set VEC4S = THREAD_N // 4 %}
{% set TEAM = ACROSS * DOWN %}
{# A step is cut into parts of PART_K, which the teams take in turns. #}
{% set PARTS = TILE_K // PART_K %}
{# How many vec4s of results a thread writes, and how many an operator's own epilogue gets at once. #}
{% set WRITES = THREAD_M * VEC4S // SLICES %}
{% for n in range(1, 9 if Y_VEC4 else 3) %}
{% set EMITS = n if WRITES_AT_ONCE % n == 0 else EMITS %}
{% endfor %}

{% macro parted(line) %}{{ "[0][" ~ line ~ "]" if PARTS == 1 else "[" ~ line ~ " / " ~ PART_K ~ "u][" ~ wrapped(line, PART_K) ~ "]" }}{% endmacro %}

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
// By stage, then which part, which of its lines, and which slot.
var<workgroup> tile_{{ X }}: array<array<array<array<Vector, {{ x.pitch }}>, {{ PART_K }}>, {{ PARTS }}>, {{ BUFFERS }}>;
fn write_tile_{{ X }}(stage: u32, line: u32, slot: u32, value: Vector) { tile_{{ X }}[stage]{{ parted("line") }}[slot] = value; }
{% endif %}
{% endmacro %}

{# Points `place` at vector `i` of B's first stage. #}
{% macro lend() %}
  {% set slots = (TILE_K if B_ALONG_K else TILE_N) // 4 %}
  let line = i / {{ slots }}u;
  let place = &tile_b[0]{% if B_ALONG_K %}[line / {{ ACROSS }}u][line & {{ ACROSS - 1 }}u]{% else %}{{ parted("line") }}{% endif %}[{{ wrapped("i", slots) }}];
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

fn put_total(i: u32, total: vec4f) {
  {{ lend() }}
  *place = total;
}
fn get_total(i: u32) -> vec4f {
  {{ lend() }}
  return *place;
}

// The row and the column in the tile at which a thread's sum `n` starts.
fn start_of(n: u32, tx: u32, ty: u32) -> vec2u {
  let i = n / {{ VEC4S }}u;
  let j = n - i * {{ VEC4S }}u;
  {% if A_ALONG_K %}
  let row = ty + i * {{ DOWN }}u;
  {% else %}
  let row = (ty + i / 4u * {{ DOWN }}u) * 4u + (i & 3u);
  {% endif %}
  {% if b.interleaved %}
  return vec2u(row, tx + j * {{ ACROSS * (4 if B_ALONG_K else 1) }}u);
  {% else %}
  return vec2u(row, (tx + j * {{ ACROSS }}u) * 4u);
  {% endif %}
}
{% endmacro %}

{% macro start() %}
  // Threads in squares of four share their reads in pairs, which doubles the rate of wide reads.
  let tx = ((local / 4u * 2u) & {{ ACROSS - 1 }}u) + (local & 1u);
  let ty = ((local / {{ ACROSS * 2 }}u * 2u) & {{ DOWN - 1 }}u) + ((local / 2u) & 1u);
  let slice = {{ "0u" if SLICES == 1 else "min(local / " ~ TEAM ~ "u, " ~ (SLICES - 1) ~ "u)" }};
  {% for n in range(THREAD_M * VEC4S) %}
  var sum{{ n }} = vec4f();
  {% endfor %}
{% endmacro %}

{# Adds to the thread's row `i` the products at `s` among the four values of K in slot `q`.
   Each vector is read just before its first use. #}
{% macro multiply_row(i, q, s) %}
  {% set slot = "part * " ~ PART_K // 4 ~ "u + " ~ q ~ "u" %}
  {% if A_ALONG_K and s == 0 %}
  let x{{ i }} = tile_a[stage][{{ i }}][ty][{{ slot }}];
  {% elif not A_ALONG_K and i % 4 == 0 %}
  let x{{ s }}_{{ i // 4 }} = tile_a[stage][part][{{ q * 4 + s }}][ty + {{ i // 4 * DOWN }}u];
  {% endif %}
  {% set x = "x" ~ i ~ "[" ~ s ~ "]" if A_ALONG_K else "x" ~ s ~ "_" ~ i // 4 ~ "[" ~ i % 4 ~ "]" %}
  {% for j in range(THREAD_N // 4) %}
  {% if B_ALONG_K and i == 0 and s == 0 %}
  let y{{ j }} = transpose(mat4x4f({% for c in range(4) %}tile_b[stage][{{ j * 4 + c }}][tx][{{ slot }}], {% endfor %}));
  {% elif not B_ALONG_K and i == 0 %}
  let y{{ s }}_{{ j }} = tile_b[stage][part][{{ q * 4 + s }}][tx + {{ j * ACROSS }}u];
  {% endif %}
  {% set y = "y" ~ j ~ "[" ~ s ~ "]" if B_ALONG_K else "y" ~ s ~ "_" ~ j %}
  sum{{ i * VEC4S + j }} = fma(vec4f({{ x }}), {{ y }}, sum{{ i * VEC4S + j }});
  {% endfor %}
{% endmacro %}

{# Four values of K at a time, in the order that uses up each vector of A soonest. #}
{% macro multiply_part() %}
  {% for q in range(PART_K // 4) %}
  {
    {% for outer in range(THREAD_M if A_ALONG_K else 4) %}
    {% for inner in range(4 if A_ALONG_K else THREAD_M) %}
    {{ multiply_row(outer, q, inner) if A_ALONG_K else multiply_row(inner, q, outer) }}
    {% endfor %}
    {% endfor %}
  }
  {% endfor %}
{% endmacro %}

{% macro multiply() %}
  {% if PARTS == SLICES %}
  let part = slice;
  {{ multiply_part() }}
  {% else %}
  for (var done = 0u; done < min(left, u.tile_k); done += {{ PART_K * SLICES }}u) {
    let part = done / {{ PART_K }}u + slice;
    {{ multiply_part() }}
  }
  {% endif %}
{% endmacro %}

{# Where Y takes single stores, neighbouring threads own neighbouring columns, to merge them. #}
{% set APART = 1 if not b.interleaved else ACROSS if B_ALONG_K else TILE_N // 4 %}
{# Team `slice` adds up every SLICES-th sum, from sum `slice` on. They go through B's tile, JOINED at
   a time. #}
{% macro join_slices() %}
  {% for n in range(WRITES) %}
  var total{{ n }} = vec4f();
  {% for first in range(SLICES // JOINED) %}
  workgroupBarrier();
  {% for i in range(JOINED) %}
  put_total({{ i * THREADS }}u + local, sum{{ n * SLICES + first * JOINED + i }});
  {% endfor %}
  workgroupBarrier();
  if (slice / {{ JOINED }}u == {{ first }}u) {
    let at = (slice & {{ JOINED - 1 }}u) * THREADS + (local & {{ TEAM - 1 }}u);
    {% for team in range(SLICES) %}
    total{{ n }} += get_total(at + {{ team * TEAM }}u);
    {% endfor %}
  }
  {% endfor %}
  {% endfor %}
{% endmacro %}

{# The first sums, as the thread's results from number `first` on. #}
{% macro write_results(sum, first) %}
  {% for n in range(WRITES_AT_ONCE) %}
  let at{{ n }} = vec2u(job.row, job.column) + start_of(({{ first }} + {{ n }}u) * {{ SLICES }}u + slice, tx, ty);
  {% set ready = range(n + 1 - EMITS, n + 1) %}
  {% if EPILOGUE and (n + 1) % EMITS == 0 %}
  emit_all(array({% for each in ready %}{{ sum }}{{ each }}, {% endfor %}), job.matrix, array({% for each in ready %}at{{ each }}, {% endfor %}), {{ APART }}u);
  {% elif not EPILOGUE and b.interleaved %}
  emit_apart({{ sum }}{{ n }}, job.matrix, at{{ n }}.x, at{{ n }}.y, {{ APART }}u);
  {% elif not EPILOGUE %}
  emit4({{ sum }}{{ n }}, job.matrix, at{{ n }}.x, at{{ n }}.y);
  {% endif %}
  {% endfor %}
{% endmacro %}

{% macro emit() %}
  {{ join_slices() if SLICES > 1 }}
  {% set sum = "sum" if SLICES == 1 else "total" %}
  {% if WRITES == WRITES_AT_ONCE %}
  {{ write_results(sum, "0u") }}
  {% else %}
  // Registers have no index, so the later sums move up instead.
  for (var first = 0u; first < u.writes; first += {{ WRITES_AT_ONCE }}u) {
    {{ write_results(sum, "first") }}
    {% for n in range(WRITES - WRITES_AT_ONCE) %}
    {{ sum }}{{ n }} = {{ sum }}{{ n + WRITES_AT_ONCE }};
    {% endfor %}
  }
  {% endif %}
{% endmacro %}
