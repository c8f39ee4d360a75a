    // Lines that lie a multiple of eight apart start equally far into a cell.
    {% for factor in range(2) %}
    {% include "matmul/factor.wgsl" %}
    {% for l in range(LOADS * (1 - ALIGNED)) %}
    next_{{ X }}{{ l }}.low = shifted_run(next_{{ X }}{{ l }}.low, next_{{ X }}{{ l }}.high, first_{{ X }} + offset_{{ X }}{{ l % max(8 // LOAD_STEP, 1) }});
    {% endfor %}
    {% endfor %}
    {% set RAGGED = 0 %}
    {% include "matmul/stage.wgsl" %}
    // Where the step at K's end is short, the one after it may need a factor's last few elements,
    // which no whole cell holds. Those runs are staged again.
    {% for factor in range(2) %}
    {% include "matmul/factor.wgsl" %}
    {% if not ALIGNED %}
    if (k == u.{{ X }}_tail_step{% if STACKS_PER_LOAD > STACKS %} && local < {{ STACKS * RUNS }}u{% endif %}) {
      let first = first_{{ X }} - {{ TILE_K }}u{% if not ALONG_K %} * u.{{ X }}_stride{% endif %};
      for (var line = line_{{ X }}; line < {{ LINES }}u; line += {{ LOAD_STEP }}u) {
        let i = first + (line - line_{{ X }}) * u.{{ X }}_stride;
        if (i + 7u - u.{{ X }}_tail < 14u) { stage_{{ X }}(page, line, run_{{ X }}, any_run_{{ X }}(i)); }
      }
    }
    {% endif %}
    {% endfor %}
