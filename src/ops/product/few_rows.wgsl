// With few rows in A, the time goes into reading B, so each element of B is read once, straight
// into registers. A team of threads computes ROWS x 4 results: its members take turns along K and
// fold their sums at the end. Neighbouring threads always read neighbouring memory, so they are
// members of one team where B runs along K, and of different teams where it does not.
{% include "product/job.wgsl" %}
{% include "product/epilogue.wgsl" %}

alias Total = vec4f;
fn combine(a: Total, b: Total) -> Total { return a + b; }
{% include "shader/fold.wgsl" %}

// Four values of K from `k` on, for one row.
fn a_values(job: Job, row: u32, k: u32) -> vec4f {
  {% if A_ALONG_K %}
  return load4_a(job.a + row * u.a_stride + k);
  {% else %}
  let at = job.a + row + (k + vec4u(0u, 1u, 2u, 3u)) * u.a_stride;
  return vec4f(load_a(at.x), load_a(at.y), load_a(at.z), load_a(at.w));
  {% endif %}
}

// The same for four columns: entry s holds their values at k + s.
fn b_values(job: Job, column: u32, k: u32) -> mat4x4f {
  let at = job.b + {% if B_ALONG_K %}column * u.b_stride + k{% else %}k * u.b_stride + column{% endif %};
  return {% if B_ALONG_K %}transpose{% endif %}(mat4x4f(
    load4_b(at), load4_b(at + u.b_stride), load4_b(at + 2u * u.b_stride), load4_b(at + 3u * u.b_stride)));
}

fn accumulate(sum: vec4f, x: vec4f, y: mat4x4f) -> vec4f {
  return fma(x.wwww, y[3], fma(x.zzzz, y[2], fma(x.yyyy, y[1], fma(x.xxxx, y[0], sum))));
}

fn kernel(group: u32, local: u32) {
  let job = job_of(group, {{ ROWS }}u, u.teams * 4u);
  {% if B_ALONG_K %}
  let column = job.column + local / u.members * 4u;
  let member = local % u.members;
  let stride = 1u;
  {% else %}
  let column = job.column + local % u.teams * 4u;
  let member = local / u.teams;
  let stride = u.teams;
  {% endif %}
  let turn = u.members * 4u;

  {% for i in range(ROWS) %}
  var sum{{ i }} = vec4f();
  {% endfor %}
  var k = job.k_begin + member * 4u;
  for (; k + {{ UNROLL - 1 }}u * turn + 4u <= job.k_end; k += {{ UNROLL }}u * turn) {
    {% for t in range(UNROLL) %}
    let y{{ t }} = b_values(job, column, k + {{ t }}u * turn);
    {% endfor %}
    {% for t in range(UNROLL) %}
    {% for i in range(ROWS) %}
    sum{{ i }} = accumulate(sum{{ i }}, a_values(job, job.row + {{ i }}u, k + {{ t }}u * turn), y{{ t }});
    {% endfor %}
    {% endfor %}
  }
  for (; k < job.k_end; k += turn) {
    // Past K, both factors become zero: either may hold a NaN there.
    let inside = k + vec4u(0u, 1u, 2u, 3u) < vec4u(job.k_end);
    let b = b_values(job, column, k);
    let y = mat4x4f(b[0], select(vec4f(), b[1], inside.y), select(vec4f(), b[2], inside.z), select(vec4f(), b[3], inside.w));
    {% for i in range(ROWS) %}
    sum{{ i }} = accumulate(sum{{ i }}, select(vec4f(), a_values(job, job.row + {{ i }}u, k), inside), y);
    {% endfor %}
  }

  {% for i in range(ROWS) %}
  {% if i > 0 %}
  workgroupBarrier();
  {% endif %}
  let total{{ i }} = fold(sum{{ i }}, local, member, u.members, stride);
  if (member == 0u) { emit4(total{{ i }}, job.matrix, job.row + {{ i }}u, column); }
  {% endfor %}
}
