{# For loaders: where in the operand `x` a thread's load starts. It covers x.width elements,
   x.spacing apart: along K if x.along_k, and else along the side. #}

{# `value` modulo `count`. Tint's % is slow, even by a power of two. #}
{% macro wrapped(value, count) %}{{ value }} {{ "& " ~ (count - 1) if 1024 % count == 0 else "% " ~ count }}u{% endmacro %}

{% macro line_of(x, load) %}line_{{ x.name }}{{ " + " ~ x.line_offsets[load] ~ "u" if load > 0 }}{% endmacro %}
{% macro place_in_line(x) %}slot_{{ x.name }} * {{ x.slot_step }}u{% endmacro %}

{# The row of A, or the column of B. #}
{% macro side_index(x, load=0) %}job.{{ x.side }} + {{ line_of(x, load) if x.along_k else place_in_line(x) }}{% endmacro %}

{# In the step that starts at `k`. #}
{% macro k_index(x, k, load=0) %}{{ k }} + {{ place_in_line(x) if x.along_k else line_of(x, load) }}{% endmacro %}

{# For an operand that is a plain tensor: `first_` is the element that load 0 starts at, and `at_` plus
   `offset_` is where each load fetches next, in units of so many elements. #}
{% macro start_strided(x, unit) %}
  {% set X = x.name %}
  {% if x.along_k %}
  let first_{{ X }} = job.{{ X }} + ({{ side_index(x) }}) * u.{{ X }}_stride + {{ k_index(x, "k") }};
  {% else %}
  let first_{{ X }} = job.{{ X }} + ({{ k_index(x, "k") }}) * u.{{ X }}_stride + {{ side_index(x) }};
  {% endif %}
  var at_{{ X }} = first_{{ X }} / {{ unit }}u;
  {% for lines in x.line_offsets %}
  let offset_{{ X }}{{ loop.index0 }} = {{ lines }}u * (u.{{ X }}_stride / {{ unit }}u);
  var next_{{ X }}{{ loop.index0 }}: Raw_{{ X }};
  {% endfor %}
{% endmacro %}

{# From one step along K to the next, likewise. #}
{% macro step_stride(x, unit) %}{{ TILE_K // unit }}u{{ " * u." ~ x.name ~ "_stride" if not x.along_k }}{% endmacro %}
