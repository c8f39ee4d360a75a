    {% for factor in range(2) %}
    {% include "matmul/factor.wgsl" %}
    {% if STACKS_PER_LOAD > STACKS %}if (local < {{ STACKS * RUNS }}u) {% endif %}{
      {% for l in range(LOADS) %}
      var {{ X }}{{ l }} = decode_{{ X }}(next_{{ X }}{{ l }}, first_{{ X }} + offset_{{ X }}{{ l }});
      {% endfor %}
      {% if RAGGED %}
      // Past K, both factors become zero: either may hold a NaN there.
      {% for l in range(LOADS) %}
      {% if SINGLY %}
      {{ X }}{{ l }} = select(0.0, {{ X }}{{ l }}, run_{{ X }} < left);
      {% elif ALONG_K %}
      {{ X }}{{ l }} = masked({{ X }}{{ l }}, run_{{ X }} * {{ RUN }}u, left);
      {% else %}
      {{ X }}{{ l }} = select(Run(), {{ X }}{{ l }}, line_{{ X }} + {{ l * LOAD_STEP }}u < left);
      {% endif %}
      {% endfor %}
      {% endif %}
      {% for l in range(LOADS // STACK) %}
      {% if TURNED %}
      {% for c in range(WIDTH) %}
      stage_{{ X }}(page, run_{{ X }} * {{ WIDTH }}u + {{ c }}u, stack_{{ X }} + {{ l * STACKS_PER_LOAD }}u,
              Run({% for i in range(4) %}{{ X }}{{ l * 4 + i }}{% if not SINGLY %}[{{ c }}]{% endif %}, {% endfor %}));
      {% endfor %}
      {% else %}
      stage_{{ X }}(page, line_{{ X }} + {{ l * LOAD_STEP }}u, run_{{ X }}, {{ X }}{{ l }});
      {% endif %}
      {% endfor %}
    }
    {% endfor %}
