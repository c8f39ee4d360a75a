// A workgroup transposes one tile of one matrix of the batch. It reads along the tile's rows and
// writes along its columns, so neighbouring threads touch neighbouring memory both times.
{% include "strided/axes.wgsl" %}

const WIDTH = {{ WIDTH }}u;
const HEIGHT = {{ HEIGHT }}u;
var<workgroup> tile: array<Element_x, WIDTH * HEIGHT / 32u * 33u>;

// A gap after every 32 slots spreads a column over the memory banks.
fn slot(row: u32, column: u32) -> u32 {
  let i = row * WIDTH + column;
  return i + i / 32u;
}

fn kernel(group: u32, local: u32) {
  let band = group / u.tiles_across;
  let left = (group - band * u.tiles_across) * WIDTH;
  let batch = band / u.tiles_down;
  let top = (band - batch * u.tiles_down) * HEIGHT;
  let matrix = offsets_of(batch);
  let x_corner = matrix.x + top * u.row_stride + left;
  let y_corner = matrix.y + left * u.column_stride + top;

  // What is loaded from past the matrix's edges is never stored.
  {% set LOADS = WIDTH * HEIGHT // (4 * THREADS) %}
  {% for j in range(LOADS) %}
  let i{{ j }} = ({{ j }}u * THREADS + local) * 4u;
  let values{{ j }} = load4_x(x_corner + i{{ j }} / WIDTH * u.row_stride + i{{ j }} % WIDTH);
  {% endfor %}
  {% for j in range(LOADS) %}
  {% for k in range(4) %}
  tile[slot(0u, i{{ j }} + {{ k }}u)] = values{{ j }}[{{ k }}];
  {% endfor %}
  {% endfor %}
  workgroupBarrier();

  {% set EACH = 4 if WRITES_VEC4S else 1 %}
  {% for j in range(LOADS * 4 // EACH) %}
  {
    let i = ({{ j }}u * THREADS + local) * {{ EACH }}u;
    let row = i % HEIGHT;
    let column = i / HEIGHT;
    if (top + row < u.rows && left + column < u.columns) {
      let to = y_corner + column * u.column_stride + row;
      {% if WRITES_VEC4S %}
      store4_y(to, Vec4_y(tile[slot(row, column)], tile[slot(row + 1u, column)],
                          tile[slot(row + 2u, column)], tile[slot(row + 3u, column)]));
      {% else %}
      store_y(to, tile[slot(row, column)]);
      {% endif %}
    }
  }
  {% endfor %}
}
