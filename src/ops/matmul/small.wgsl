// Each thread has a job of its own: ROWS x 4 results, summed in registers. The cache shares the
// operands between threads, so there is no workgroup memory and no barrier.
{% include "matmul/job.wgsl" %}
{% include "matmul/epilogue.wgsl" %}

fn kernel(group: u32, local: u32) {
  let index = group * THREADS + local;
  if (index >= u.jobs) { return; }
  let job = job_of(index, {{ ROWS }}u, 4u);
  var sums: array<vec4f, {{ ROWS }}>;
  for (var k = 0u; k < u.k; k += {{ STEP }}u) {
    // Four columns of B, for each of STEP values of K.
    {% if b.along_k %}
    let at = job.b + (job.column + vec4u(0u, 1u, 2u, 3u)) * u.b_stride + k;
    {% endif %}
    {% if STEP == 1 and b.along_k %}
    let b = vec4f(load_b(at.x), load_b(at.y), load_b(at.z), load_b(at.w));
    {% elif STEP == 1 %}
    let b = load4_b(job.b + k * u.b_stride + job.column);
    {% elif b.along_k %}
    let b = transpose(mat4x4f(load4_b(at.x), load4_b(at.y), load4_b(at.z), load4_b(at.w)));
    {% else %}
    let b = mat4x4f({% for i in range(4) %}load4_b(job.b + (k + {{ i }}u) * u.b_stride + job.column), {% endfor %});
    {% endif %}
    {% for r in range(ROWS) %}
    {% set row = "(job.row + " ~ r ~ "u)" %}
    sums[{{ r }}] += b * load{{ "4" if STEP == 4 }}_a(job.a + {{ row ~ " * u.a_stride + k" if a.along_k else "k * u.a_stride + " ~ row }});
    {% endfor %}
  }
  {% for r in range(ROWS) %}
  emit4(sums[{{ r }}], job.matrix, job.row + {{ r }}u, job.column);
  {% endfor %}
}
