      {% for factor in range(2) %}
      {% include "matmul/factor.wgsl" %}
      {% for l in range(LOADS) %}
      next_{{ X }}{{ l }} = fetch_{{ X }}(at_{{ X }} + offset_{{ X }}{{ l }});
      {% endfor %}
      at_{{ X }} {{ DIRECTION }}= {{ TILE_K // UNIT }}u{% if not ALONG_K %} * u.{{ X }}_stride{% endif %};
      {% endfor %}
