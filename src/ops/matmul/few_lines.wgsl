// With few lines in one factor, the time goes into reading the other, so each of its elements is
// read once, straight into registers. A team of threads computes ROWS x 4 results: its members take
// turns along K and fold their sums at the end. Neighbouring threads always read neighbouring memory,
// so they are members of one team where the wide factor runs along K, and otherwise of different teams.
{% if side == 0 %}
{% set FEW = "row" %}
{% set MANY = "column" %}
{% set THIN = "a" %}
{% set WIDE = "b" %}
{% set THIN_ALONG_K = A_ALONG_K %}
{% set WIDE_ALONG_K = B_ALONG_K %}
{% else %}
{% set FEW = "column" %}
{% set MANY = "row" %}
{% set THIN = "b" %}
{% set WIDE = "a" %}
{% set THIN_ALONG_K = B_ALONG_K %}
{% set WIDE_ALONG_K = A_ALONG_K %}
{% endif %}

// Four values of K from `k` on, for one line.
fn thin_{{ THIN }}(job: Job, line: u32, k: u32) -> vec4f {
  {% if THIN_ALONG_K %}
  return {{ LOAD }}4_{{ THIN }}(job.{{ THIN }} + line * u.{{ THIN }}_stride + k);
  {% else %}
  let at = job.{{ THIN }} + line + (k + vec4u(0u, 1u, 2u, 3u)) * u.{{ THIN }}_stride;
  return vec4f({% for s in range(4) %}{{ LOAD }}_{{ THIN }}(at[{{ s }}]), {% endfor %});
  {% endif %}
}

// The same for four lines: entry s holds their values at k + s.
fn wide_{{ WIDE }}(job: Job, line: u32, k: u32) -> mat4x4f {
  let stride = u.{{ WIDE }}_stride;
  let at = job.{{ WIDE }} + {% if WIDE_ALONG_K %}line * stride + k{% else %}k * stride + line{% endif %};
  return {% if WIDE_ALONG_K %}transpose{% endif %}(mat4x4f({% for s in range(4) %}{{ LOAD }}4_{{ WIDE }}(at + {{ s }}u * stride), {% endfor %}));
}

{% if side == 0 %}
fn accumulate(sum: vec4f, x: vec4f, y: mat4x4f) -> vec4f {
  return fma(x.wwww, y[3], fma(x.zzzz, y[2], fma(x.yyyy, y[1], fma(x.xxxx, y[0], sum))));
}
{% endif %}

fn few_{{ FEW }}s(job: Job, local: u32, teams: u32, members: u32) {
  {% if WIDE_ALONG_K %}
  let {{ MANY }} = job.{{ MANY }} + local / members * 4u;
  let member = local & (members - 1u);
  let stride = 1u;
  {% else %}
  let {{ MANY }} = job.{{ MANY }} + (local & (teams - 1u)) * 4u;
  let member = local / teams;
  let stride = teams;
  {% endif %}
  let turn = members * 4u;

  {% for i in range(ROWS) %}
  var sum{{ i }} = vec4f();
  {% endfor %}
  var k = job.k_begin + member * 4u;
  {% if UNROLL > 1 %}
  for (; k + {{ UNROLL - 1 }}u * turn + 4u <= job.k_end; k += {{ UNROLL }}u * turn) {
    {% for t in range(UNROLL) %}
    let y{{ t }} = wide_{{ WIDE }}(job, {{ MANY }}, k + {{ t }}u * turn);
    {% endfor %}
    {% for t in range(UNROLL) %}
    {% for i in range(ROWS) %}
    sum{{ i }} = accumulate(sum{{ i }}, thin_{{ THIN }}(job, job.{{ FEW }} + {{ i }}u, k + {{ t }}u * turn), y{{ t }});
    {% endfor %}
    {% endfor %}
  }
  {% endif %}
  for (; k < job.k_end; k += turn) {
    // Past K, both factors become zero: either may hold a NaN there.
    let inside = k + vec4u(0u, 1u, 2u, 3u) < vec4u(job.k_end);
    let whole = wide_{{ WIDE }}(job, {{ MANY }}, k);
    let y = mat4x4f(whole[0], {% for s in range(3) %}select(vec4f(), whole[{{ s + 1 }}], inside[{{ s + 1 }}]), {% endfor %});
    {% for i in range(ROWS) %}
    sum{{ i }} = accumulate(sum{{ i }}, select(vec4f(), thin_{{ THIN }}(job, job.{{ FEW }} + {{ i }}u, k), inside), y);
    {% endfor %}
  }

  {% for i in range(ROWS) %}
  {% if i > 0 %}
  workgroupBarrier();
  {% endif %}
  let total{{ i }} = workgroup_reduce(sum{{ i }}, local, member, members, stride);
  {% if side == 0 %}
  if (member == 0u) { emit4(total{{ i }}, job.matrix, job.row + {{ i }}u, column); }
  {% else %}
  // The corner belongs to the rows' edge.
  for (var j = 0u; member == 0u && j < 4u && row + j < u.edge_row; j++) {
    emit_apart(vec4f(total{{ i }}[j]), job.matrix, row + j, job.column + {{ i }}u, u.n);
  }
  {% endif %}
  {% endfor %}
}
