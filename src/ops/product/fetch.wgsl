      {% for factor in range(2) %}
      {% include "product/factor.wgsl" %}
      {% for l in range(LOADS) %}
      next_{{ X }}{{ l }} = fetch_{{ X }}(at_{{ X }} + {{ l // STACK * LOAD_STEP + l % STACK * LINE_STEP }}u * u.{{ X }}_stride);
      {% endfor %}
      at_{{ X }} += {{ TILE_K }}u{% if not ALONG_K %} * u.{{ X }}_stride{% endif %};
      {% endfor %}
