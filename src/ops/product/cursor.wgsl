  // A step of {{ X }} is {{ LINES }} lines of {{ RUNS }} runs of {{ RUN }} elements. This thread copies one run of every {{ LINES_PER_LOAD }} lines.
  let line_{{ X }} = local / {{ RUNS }}u;
  let run_{{ X }} = local % {{ RUNS }}u;
  {% if ALONG_K %}
  var at_{{ X }} = job.{{ X }} + (job.{{ ORIGIN }} + line_{{ X }}) * u.{{ X }}_stride + job.k_begin + run_{{ X }} * {{ RUN }}u;
  {% else %}
  var at_{{ X }} = job.{{ X }} + (job.k_begin + line_{{ X }}) * u.{{ X }}_stride + job.{{ ORIGIN }} + run_{{ X }} * {{ RUN }}u;
  {% endif %}
