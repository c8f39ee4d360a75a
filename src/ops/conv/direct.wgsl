// For groups with too few output channels to fill a tile. A thread computes PIXELS neighbours in a
// row, for one column or four. It takes RUN taps of that row at once, so that where the neighbours'
// windows overlap, each value of X is loaded once. With THREE_ROWS the compiler can unroll the rows,
// and the thread waits once for all their loads.
{% set RESULTS = PIXELS %}
{% include "conv/patches.wgsl" %}
{% include "conv/results.wgsl" %}
{% set LAST = RANK - 1 %}
{% set SPAN = (PIXELS - 1) * STEP + RUN %}

// A vec4 holds four groups' channels if DEPTHWISE, and else DEPTH channels of one group.
alias Input = {{ "vec4f" if DEPTHWISE or DEPTH == 4 else "f32" }};

// What lies `along` further in the row than the tap, or zero in the padding.
fn input_at(window: Offset, row: Offset, along: u32) -> Input {
  var tap = row;
  tap.point[{{ LAST }}] += along;
  let value = load{{ 4 if DEPTHWISE or DEPTH == 4 }}_x(window.at + tap.at + along * u.x_step{{ LAST }});
  return select(Input(), value, is_inside(window, tap));
}

fn kernel(group: u32, local: u32) {
  // Neighbouring threads write neighbours in Y.
  let item = group * THREADS + local;
  let outer = item / u.{{ "lanes" if Y_LAST else "strips" }};
  let inner = item - outer * u.{{ "lanes" if Y_LAST else "strips" }};
  let strip = {{ "outer" if Y_LAST else "inner" }};
  let lane = {{ "inner" if Y_LAST else "outer" }};
  if (strip >= u.strips || lane >= u.lanes) { return; }

  let line = strip / u.strips_in_line;
  let first = (strip - line * u.strips_in_line) * {{ PIXELS }}u;
  let pixel = line * u.grid{{ LAST }} + first;
  let column = lane{{ " * 4u" if Y_VEC4 }};
  let channel_group = column / u.columns;
  var window = window_at(pixel);
  window.at += channel_group * u.inputs * u.x_channel;

  var sums: array<Result, {{ PIXELS }}>;
  var tap: Offset;
  var w_tap = column * u.w_column;
  {% for axis in range(RANK) %}
  for (var t{{ axis }} = 0u; t{{ axis }} < {{ "1u" if axis == LAST and RUN > 1 else "3u" if axis == 0 and THREE_ROWS else "u.taps" ~ axis }}; t{{ axis }}++) {
    tap.point[{{ axis }}] = t{{ axis }} * u.dilation{{ axis }};
  {% endfor %}
    tap.at = {% for axis in range(RANK) %}{{ " + " if axis > 0 }}tap.point[{{ axis }}] * u.x_step{{ axis }}{% endfor %};
    for (var c = 0u; c < {{ "1u" if RUN > 1 or DEPTHWISE else "u.inputs" }}; c += {{ DEPTH }}u) {
      {% for i in range(SPAN) %}
      let x{{ i }} = input_at(window, tap, {{ i }}u{{ " * u.stride" ~ LAST if RUN == 1 }});
      {% endfor %}
      {% for t in range(RUN) %}
      {% for d in range(DEPTH) %}
      let w{{ t }}_{{ d }} = load{{ 4 if Y_VEC4 }}_w(w_tap + {{ t }}u * u.w_tap + (c + {{ d }}u) * u.w_input);
      {% for i in range(PIXELS) %}
      sums[{{ i }}] += x{{ i * STEP + t }}{{ "[" ~ d ~ "]" if DEPTH == 4 }} * w{{ t }}_{{ d }};
      {% endfor %}
      {% endfor %}
      {% endfor %}
      tap.at += {{ DEPTH }}u * u.x_channel;
    }
    w_tap += {{ RUN }}u * u.w_tap;
  {% for axis in range(RANK) %}}{% endfor %}

  var places: array<Place, {{ PIXELS }}>;
  {% for i in range(PIXELS) %}
  places[{{ i }}] = place_of(channel_group, pixel + {{ i }}u, column - channel_group * u.columns, first + {{ i }}u < u.grid{{ LAST }});
  {% endfor %}
  finish(sums, places);
}
