// A workgroup computes a TILE_M x TILE_N tile, and each thread keeps THREAD_M x THREAD_N of it in
// registers, so a value read from workgroup memory feeds many multiplies. The factors pass through
// workgroup memory TILE_K at a time, in the layout that they have in storage: no transposition
// costs anything. While one step is multiplied, the next is already on its way into registers.
{% include "product/job.wgsl" %}
{% include "product/epilogue.wgsl" %}

{% set ACROSS = TILE_N // THREAD_N %}
{% set DOWN = TILE_M // THREAD_M %}
// Where Y takes single stores, neighbouring threads own neighbouring columns, to merge them.
{% set SPREAD = B_ALONG_K and not Y_QUADS %}

{% for factor in range(2) %}
{% include "product/factor.wgsl" %}
var<workgroup> tile_{{ X }}: array<vec4f, {{ BUFFERS * LINES * PITCH }}>;

// Where run `run` of line `line` goes.
fn place_{{ X }}(line: u32, run: u32) -> u32 {
  {% if factor == 1 and ALONG_K and not SPREAD %}
  // Every fourth line together, so that threads which own four columns each read without conflict.
  return (line % 4u * {{ LINES // 4 }}u + line / 4u) * {{ PITCH }}u + run;
  {% else %}
  return line * {{ PITCH }}u + run;
  {% endif %}
}
{% endfor %}

fn kernel(group: u32, local: u32) {
  let job = job_of(group, {{ TILE_M }}u, {{ TILE_N }}u);
  // Threads in squares of four share their reads in pairs, which doubles the rate of wide reads.
  let tx = local / 4u % {{ ACROSS // 2 }}u * 2u + local % 2u;
  let ty = local / {{ ACROSS * 2 }}u * 2u + local / 2u % 2u;

  {% for i in range(THREAD_M) %}
  {% for j in range(THREAD_N // 4) %}
  var sum{{ i }}_{{ j }} = vec4f();
  {% endfor %}
  {% endfor %}

  {% for factor in range(2) %}
  {% include "product/factor.wgsl" %}
  {% include "product/cursor.wgsl" %}
  {% for l in range(LOADS) %}
  var next_{{ X }}{{ l }} = fetch4_{{ X }}(at_{{ X }} + {{ l * LINES_PER_LOAD }}u * u.{{ X }}_stride);
  {% endfor %}
  {% endfor %}

  var page = 0u;
  for (var k = job.k_begin; k < job.k_end; k += {{ TILE_K }}u) {
    let left = job.k_end - k;
    {% for factor in range(2) %}
    {% include "product/factor.wgsl" %}
    let page_{{ X }} = page * {{ LINES * PITCH }}u;
    {% for l in range(LOADS) %}
    var {{ X }}{{ l }} = decode4_{{ X }}(next_{{ X }}{{ l }});
    {% endfor %}
    if (left < {{ TILE_K }}u) {
      {% for l in range(LOADS) %}
      {% if ALONG_K %}
      {{ X }}{{ l }} = select(vec4f(), {{ X }}{{ l }}, run_{{ X }} * 4u + vec4u(0u, 1u, 2u, 3u) < vec4u(left));
      {% else %}
      {{ X }}{{ l }} = select(vec4f(), {{ X }}{{ l }}, line_{{ X }} + {{ l * LINES_PER_LOAD }}u < left);
      {% endif %}
      {% endfor %}
    }
    {% if LINES_PER_LOAD > LINES %}if (line_{{ X }} < {{ LINES }}u) {% endif %}{
      {% for l in range(LOADS) %}
      tile_{{ X }}[page_{{ X }} + place_{{ X }}(line_{{ X }} + {{ l * LINES_PER_LOAD }}u, run_{{ X }})] = {{ X }}{{ l }};
      {% endfor %}
    }
    {% endfor %}
    workgroupBarrier();

    if (left > {{ TILE_K }}u) {
      {% for factor in range(2) %}
      {% include "product/factor.wgsl" %}
      at_{{ X }} += {{ TILE_K }}u{% if not ALONG_K %} * u.{{ X }}_stride{% endif %};
      {% for l in range(LOADS) %}
      next_{{ X }}{{ l }} = fetch4_{{ X }}(at_{{ X }} + {{ l * LINES_PER_LOAD }}u * u.{{ X }}_stride);
      {% endfor %}
      {% endfor %}
    }

    // Four values of K at a time: y[s] is four columns of B, and x[s] one row's value of A.
    {% for q in range(TILE_K // 4) %}
    {
      {% for j in range(THREAD_N // 4) %}
      let y{{ j }} = {% if B_ALONG_K %}transpose{% endif %}(mat4x4f(
        {% for s in range(4) %}
        {% if SPREAD %}
        tile_b[page_b + tx * {{ B_PITCH }}u + {{ (j * 4 + s) * ACROSS * B_PITCH + q }}u],
        {% elif B_ALONG_K %}
        tile_b[page_b + tx * {{ B_PITCH }}u + {{ (s * TILE_N // 4 + j * ACROSS) * B_PITCH + q }}u],
        {% else %}
        tile_b[page_b + tx + {{ (q * 4 + s) * B_PITCH + j * ACROSS }}u],
        {% endif %}
        {% endfor %}
      ));
      {% endfor %}
      {% for i in range(THREAD_M) %}
      {% if A_ALONG_K %}
      let x{{ i }} = tile_a[page_a + ty * {{ A_PITCH }}u + {{ i * DOWN * A_PITCH + q }}u];
      {% else %}
      {% if i % 4 == 0 %}
      let rows{{ i // 4 }} = transpose(mat4x4f(
        {% for s in range(4) %}
        tile_a[page_a + ty + {{ (q * 4 + s) * A_PITCH + i // 4 * DOWN }}u],
        {% endfor %}
      ));
      {% endif %}
      let x{{ i }} = rows{{ i // 4 }}[{{ i % 4 }}];
      {% endif %}
      {% for s in range(4) %}
      {% for j in range(THREAD_N // 4) %}
      sum{{ i }}_{{ j }} = fma(vec4f(x{{ i }}[{{ s }}]), y{{ j }}[{{ s }}], sum{{ i }}_{{ j }});
      {% endfor %}
      {% endfor %}
      {% endfor %}
    }
    {% endfor %}

    {% if BUFFERS == 2 %}
    page ^= 1u;
    {% else %}
    workgroupBarrier();
    {% endif %}
  }

  {% for i in range(THREAD_M) %}
  {% if A_ALONG_K %}
  let row{{ i }} = job.row + ty + {{ i * DOWN }}u;
  {% else %}
  let row{{ i }} = job.row + (ty + {{ i // 4 * DOWN }}u) * 4u + {{ i % 4 }}u;
  {% endif %}
  {% for j in range(THREAD_N // 4) %}
  {% if SPREAD %}
  {% for s in range(4) %}
  emit(sum{{ i }}_{{ j }}[{{ s }}], job.matrix, row{{ i }}, job.column + tx + {{ (j * 4 + s) * ACROSS }}u);
  {% endfor %}
  {% else %}
  emit4(sum{{ i }}_{{ j }}, job.matrix, row{{ i }}, job.column + (tx + {{ j * ACROSS }}u) * 4u);
  {% endif %}
  {% endfor %}
  {% endfor %}
}
