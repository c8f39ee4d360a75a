    // Four values of K at a time. Each run is read just before its first use.
    {% for q in range(TILE_K // 4) %}
    {
      {% for t in range(4 * THREAD_M) %}
      {% set s = A_ROWS * (t % 4) + (1 - A_ROWS) * (t // THREAD_M) %}
      {% set i = A_ROWS * (t // 4) + (1 - A_ROWS) * (t % THREAD_M) %}
      {% if A_ROWS and s == 0 %}
      let x{{ i }} = tile_a[page][{{ i }}][ty][{{ q }}];
      {% elif not A_ROWS and i % 4 == 0 %}
      let x{{ s }}_{{ i // 4 }} = tile_a[page][{{ q * 4 + s }}][ty + {{ i // 4 * DOWN }}u];
      {% endif %}
      {% for j in range(THREAD_N // 4) %}
      {% if B_ROWS and t == 0 %}
      let y{{ j }} = transpose(mat4x4f({% for c in range(4) %}tile_b[page][{{ j * 4 + c }}][tx][{{ q }}], {% endfor %}));
      {% elif not B_ROWS and i == 0 %}
      let y{{ s }}_{{ j }} = tile_b[page][{{ q * 4 + s }}][tx + {{ j * ACROSS }}u];
      {% endif %}
      sum{{ i }}_{{ j }} = fma(
        vec4f({% if A_ROWS %}x{{ i }}[{{ s }}]{% else %}x{{ s }}_{{ i // 4 }}[{{ i % 4 }}]{% endif %}),
        {% if B_ROWS %}y{{ j }}[{{ s }}]{% else %}y{{ s }}_{{ j }}{% endif %}, sum{{ i }}_{{ j }});
      {% endfor %}
      {% endfor %}
    }
    {% endfor %}
