    // Each slice of K is loaded once the one before is multiplied. So a step's last slice waits in
    // registers for the next step, and gives the tensor cores work while that one's first is read.
    let a_at = min(page, {{ BUFFERS - 1 }}u) * {{ PAGE_RUNS }}u + a_part;
    let b_at = min(page, {{ BUFFERS - 1 }}u) * {{ PAGE_RUNS }}u + b_part;
    {% for slice in range(TILE_K // MATRIX_K) %}
    {% set K = slice * MATRIX_K %}
    {% set FROM = EARLY_ROWS * (slice == 0) %}
    {% set TO = DOWN %}
    {% include "matmul/tensor_multiply.wgsl" %}
    {% for i in range(DOWN) %}
    {% if A_ALONG_K %}
    x{{ i }} = subgroupMatrixLoad<Left, row_major>(&tile, a_at + {{ i * MATRIX_M * A_PITCH + K // 8 }}u, {{ A_PITCH }}u);
    {% else %}
    x{{ i }} = subgroupMatrixLoad<Left, col_major>(&tile, a_at + {{ K * A_PITCH + i * MATRIX_M // 8 }}u, {{ A_PITCH }}u);
    {% endif %}
    {% endfor %}
    {% for j in range(ACROSS) %}
    {% if B_ALONG_K %}
    y{{ j }} = subgroupMatrixLoad<Right, col_major>(&tile, b_at + {{ j * MATRIX_N * B_PITCH + K // 8 }}u, {{ B_PITCH }}u);
    {% else %}
    y{{ j }} = subgroupMatrixLoad<Right, row_major>(&tile, b_at + {{ K * B_PITCH + j * MATRIX_N // 8 }}u, {{ B_PITCH }}u);
    {% endif %}
    {% endfor %}
    {% endfor %}
