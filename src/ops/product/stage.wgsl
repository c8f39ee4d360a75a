    {% for factor in range(2) %}
    {% include "product/factor.wgsl" %}
    {% if STACKS_PER_LOAD > STACKS %}if (local < {{ STACKS * RUNS }}u) {% endif %}{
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
