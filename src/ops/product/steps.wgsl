  // The loop over K of both tile kernels. Each step passes through workgroup memory in runs of 16
  // bytes, and while it is multiplied, the next is on its way into registers. The includer defines
  // `Run`, `masked` and MULTIPLY, and for each factor `Raw_`, `fetch_`, `decode_` and `stage_`.
  // To turn a factor, a thread takes a stack of four lines. Where they are not aligned, it takes
  // one element of each rather than a run, so that neighbouring threads still read neighbours.
  {% for factor in range(2) %}
  {% include "product/factor.wgsl" %}
  // A step of {{ X }} is {{ LINES }} lines of {{ RUNS }} runs. This thread copies one run of {{ LOADS }} of the lines.
  let stack_{{ X }} = (local / {{ RUNS }}u) & {{ min(STACKS, STACKS_PER_LOAD) - 1 }}u;
  let line_{{ X }} = stack_{{ X }} * {{ STACK_STEP }}u;
  let run_{{ X }} = local & {{ RUNS - 1 }}u;
  {% if ALONG_K %}
  let first_{{ X }} = job.{{ X }} + (job.{{ ORIGIN }} + line_{{ X }}) * u.{{ X }}_stride + job.k_begin + run_{{ X }} * {{ WIDTH }}u;
  {% else %}
  let first_{{ X }} = job.{{ X }} + (job.k_begin + line_{{ X }}) * u.{{ X }}_stride + job.{{ ORIGIN }} + run_{{ X }} * {{ RUN_STEP }}u;
  {% endif %}
  var at_{{ X }} = first_{{ X }};
  {% for l in range(LOADS) %}
  var next_{{ X }}{{ l }}: Raw_{{ X }};
  {% endfor %}
  {% endfor %}
  {% include "product/fetch.wgsl" %}

  for (var k = job.k_begin; k < job.k_end; k += {{ TILE_K }}u) {
    let left = job.k_end - k;
    let page = {% if BUFFERS == 2 %}min((k / {{ TILE_K }}u) & 1u, 1u){% else %}0u{% endif %};
    {% for factor in range(2) %}
    {% include "product/factor.wgsl" %}
    {% for l in range(LOADS) %}
    var {{ X }}{{ l }} = decode_{{ X }}(next_{{ X }}{{ l }}, first_{{ X }} + {{ l // STACK * LOAD_STEP + l % STACK * LINE_STEP }}u * u.{{ X }}_stride);
    {% endfor %}
    {% endfor %}
    {% if RESTAGES %}
    {% include "product/stage.wgsl" %}
    {% endif %}
    // Past K, both factors become zero: either may hold a NaN there.
    if (left < {{ TILE_K }}u) {
      {% for factor in range(2) %}
      {% include "product/factor.wgsl" %}
      {% for l in range(LOADS) %}
      {% if SINGLY %}
      {{ X }}{{ l }} = select(0.0, {{ X }}{{ l }}, run_{{ X }} < left);
      {% elif ALONG_K %}
      {{ X }}{{ l }} = masked({{ X }}{{ l }}, run_{{ X }} * {{ RUN }}u, left);
      {% else %}
      {{ X }}{{ l }} = select(Run(), {{ X }}{{ l }}, line_{{ X }} + {{ l * LOAD_STEP }}u < left);
      {% endif %}
      {% endfor %}
      {% endfor %}
      {% if RESTAGES %}
      {% include "product/stage.wgsl" %}
      {% endif %}
    }
    {% if not RESTAGES %}
    {% include "product/stage.wgsl" %}
    {% endif %}

    {% if not FETCH_FIRST %}
    workgroupBarrier();
    {% endif %}
    {% if not EAGER %}if (left > {{ TILE_K }}u) {% endif %}{
      {% include "product/fetch.wgsl" %}
    }
    {% if FETCH_FIRST %}
    workgroupBarrier();
    {% endif %}
    {% include MULTIPLY %}
    {% if BUFFERS == 1 %}
    workgroupBarrier();
    {% endif %}
  }
