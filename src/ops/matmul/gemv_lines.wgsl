{# With few lines in the thin operand, the time goes into reading the wide one, so each of its elements
   is read once, straight into registers. A workgroup is n_threads x k_threads. The k_threads that
   share four lines of the wide operand take turns along K, and reduce their sums at the end.
   Neighbouring threads always read neighbouring memory. #}

{% macro declare() %}
alias Total = vec4f;
fn combine(a: Total, b: Total) -> Total { return a + b; }

fn accumulate(sum: vec4f, x: vec4f, y: mat4x4f) -> vec4f {
  return fma(x.wwww, y[3], fma(x.zzzz, y[2], fma(x.yyyy, y[1], fma(x.xxxx, y[0], sum))));
}
{% endmacro %}

{% macro declare_loads(thin, wide, load) %}
{% set THIN = thin.name %}
{% set WIDE = wide.name %}
// Four values of K from `k` on, for one line.
fn thin_{{ THIN }}(job: Job, line: u32, k: u32) -> vec4f {
  {% if thin.along_k %}
  return {{ load }}4_{{ THIN }}(job.{{ THIN }} + line * u.{{ THIN }}_stride + k);
  {% else %}
  let at = job.{{ THIN }} + line + (k + vec4u(0u, 1u, 2u, 3u)) * u.{{ THIN }}_stride;
  return vec4f({% for s in range(4) %}{{ load }}_{{ THIN }}(at[{{ s }}]), {% endfor %});
  {% endif %}
}

// The same for four lines: entry s holds their values at k + s.
fn wide_{{ WIDE }}(job: Job, line: u32, k: u32) -> mat4x4f {
  let stride = u.{{ WIDE }}_stride;
  let at = job.{{ WIDE }} + {{ "line * stride + k" if wide.along_k else "k * stride + line" }};
  return {{ "transpose" if wide.along_k }}(mat4x4f({% for s in range(4) %}{{ load }}4_{{ WIDE }}(at + {{ s }}u * stride), {% endfor %}));
}
{% endmacro %}

{# Defines the function `name`, for so many `lines` of the thin operand. `load` starts the names of the
   functions that read elements. caller(total, i) writes the four sums of line i, which k_thread 0 holds. #}
{% macro function(name, thin, wide, lines, unroll, load="load") %}
{% set THIN = thin.name %}
{% set WIDE = wide.name %}
{{ declare_loads(thin, wide, load) }}

fn {{ name }}(job: Job, local: u32, n_threads: u32, k_threads: u32) {
  {% if wide.along_k %}
  let {{ wide.side }} = job.{{ wide.side }} + local / k_threads * 4u;
  let k_thread = local & (k_threads - 1u);
  let stride = 1u;
  {% else %}
  let {{ wide.side }} = job.{{ wide.side }} + (local & (n_threads - 1u)) * 4u;
  let k_thread = local / n_threads;
  let stride = n_threads;
  {% endif %}
  let k_step = k_threads * 4u;

  {% for i in range(lines) %}
  var sum{{ i }} = vec4f();
  {% endfor %}
  var k = job.k_begin + k_thread * 4u;
  {% if unroll > 1 %}
  for (; k + {{ unroll - 1 }}u * k_step + 4u <= job.k_end; k += {{ unroll }}u * k_step) {
    {% for t in range(unroll) %}
    let y{{ t }} = wide_{{ WIDE }}(job, {{ wide.side }}, k + {{ t }}u * k_step);
    {% endfor %}
    {% for t in range(unroll) %}
    {% for i in range(lines) %}
    sum{{ i }} = accumulate(sum{{ i }}, thin_{{ THIN }}(job, job.{{ thin.side }} + {{ i }}u, k + {{ t }}u * k_step), y{{ t }});
    {% endfor %}
    {% endfor %}
  }
  {% endif %}
  for (; k < job.k_end; k += k_step) {
    // Past K, both operands become zero: either may hold a NaN there.
    let inside = k + vec4u(0u, 1u, 2u, 3u) < vec4u(job.k_end);
    let whole = wide_{{ WIDE }}(job, {{ wide.side }}, k);
    let y = mat4x4f(whole[0], {% for s in range(1, 4) %}select(vec4f(), whole[{{ s }}], inside[{{ s }}]), {% endfor %});
    {% for i in range(lines) %}
    sum{{ i }} = accumulate(sum{{ i }}, select(vec4f(), thin_{{ THIN }}(job, job.{{ thin.side }} + {{ i }}u, k), inside), y);
    {% endfor %}
  }

  {% for i in range(lines) %}
  {{ "workgroupBarrier();" if not loop.first }}
  let total{{ i }} = workgroup_reduce(sum{{ i }}, local, k_thread, k_threads, stride);
  {{ caller("total" ~ i, i) }}
  {% endfor %}
}
{% endmacro %}
