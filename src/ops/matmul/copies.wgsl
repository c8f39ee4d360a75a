  // Both tile kernels pass each step along K through workgroup memory, in runs of 16 bytes, and
  // while it is multiplied, the next is on its way into registers. This finds what a thread copies
  // of the step at `k`; fetch.wgsl and stage.wgsl do the two halves of the copy. The includer defines
  // `Run` and `masked`, and for each factor `Raw_`, `decode_`, `stage_` and `fetch_`. Fetches move on
  // in DIRECTION, + or -, and count in elements, or if aligned and it COUNTS_RUNS, in those.
  // To turn a factor, a thread takes a stack of four lines. Where they are not aligned, it takes
  // one element of each rather than a run, so that neighbouring threads still read neighbours.
  {% for factor in range(2) %}
  {% include "matmul/factor.wgsl" %}
  // A step of {{ X }} is {{ LINES }} lines of {{ RUNS }} runs. This thread copies one run of {{ LOADS }} of the lines.
  let stack_{{ X }} = (local / {{ RUNS }}u) & {{ min(STACKS, STACKS_PER_LOAD) - 1 }}u;
  let line_{{ X }} = stack_{{ X }} * {{ STACK_STEP }}u;
  let run_{{ X }} = local & {{ RUNS - 1 }}u;
  {% if ALONG_K %}
  let first_{{ X }} = job.{{ X }} + (job.{{ ORIGIN }} + line_{{ X }}) * u.{{ X }}_stride + k + run_{{ X }} * {{ WIDTH }}u;
  {% else %}
  let first_{{ X }} = job.{{ X }} + (k + line_{{ X }}) * u.{{ X }}_stride + job.{{ ORIGIN }} + run_{{ X }} * {{ RUN_STEP }}u;
  {% endif %}
  var at_{{ X }} = first_{{ X }} / {{ UNIT }}u;
  {% for l in range(LOADS) %}
  let offset_{{ X }}{{ l }} = {{ l // STACK * LOAD_STEP + l % STACK * LINE_STEP }}u * (u.{{ X }}_stride / {{ UNIT }}u);
  var next_{{ X }}{{ l }}: Raw_{{ X }};
  {% endfor %}
  {% endfor %}
