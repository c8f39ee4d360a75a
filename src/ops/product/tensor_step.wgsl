    let a_at = page * {{ PAGE_RUNS }}u + a_part;
    let b_at = page * {{ PAGE_RUNS }}u + b_part;
    {% for slice in range(TILE_K // MATRIX_K) %}
    {% set K = slice * MATRIX_K %}
    {
      {% for i in range(DOWN) %}
      {% if A_ALONG_K %}
      let x{{ i }} = subgroupMatrixLoad<Left, row_major>(&tile, a_at + {{ i * MATRIX_M * A_PITCH + K // 8 }}u, {{ A_PITCH }}u);
      {% else %}
      let x{{ i }} = subgroupMatrixLoad<Left, col_major>(&tile, a_at + {{ K * A_PITCH + i * MATRIX_M // 8 }}u, {{ A_PITCH }}u);
      {% endif %}
      {% endfor %}
      {% for j in range(ACROSS) %}
      {% if B_ALONG_K %}
      let y{{ j }} = subgroupMatrixLoad<Right, col_major>(&tile, b_at + {{ j * MATRIX_N * B_PITCH + K // 8 }}u, {{ B_PITCH }}u);
      {% else %}
      let y{{ j }} = subgroupMatrixLoad<Right, row_major>(&tile, b_at + {{ K * B_PITCH + j * MATRIX_N // 8 }}u, {{ B_PITCH }}u);
      {% endif %}
      {% endfor %}
      {% for i in range(DOWN) %}
      {% for j in range(ACROSS) %}
      sums{{ i }}_{{ j }} = subgroupMatrixMultiplyAccumulate(x{{ i }}, y{{ j }}, sums{{ i }}_{{ j }});
      {% endfor %}
      {% endfor %}
    }
    {% endfor %}
