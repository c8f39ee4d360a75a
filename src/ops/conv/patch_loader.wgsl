{# Loads the patches of X for the matmul's tile kernels, so that they are never written out. With
   X_VECTORS, a load is one access: to a pixel's channels if x.along_k, and else to the pixels of a
   pointwise convolution. Without, it gathers the same tap of several pixels. #}
{% from "matmul/tile_indices.wgsl" import side_index, k_index %}

{% macro declare(x) %}
{% include "conv/patches.wgsl" %}

// Exact below 2^21, in three instructions where a division takes twenty.
fn quotient(value: u32, inverse: f32) -> u32 { return u32((f32(value) + 0.5) * inverse); }

// K counts as the weights do: by taps and then channels if they are packed, else the other way round.
fn tap_at(k: u32) -> Offset {
  let outer = quotient(k, u.inverse_inner);
  let inner = k - outer * u.inner;
  var rest = {{ "outer" if PACKED else "inner" }};
  var tap: Offset;
  tap.at = {{ "inner" if PACKED else "outer" }} * u.x_channel;
  {% for i in range(RANK) %}
  {% set axis = RANK - 1 - i %}
  let outer{{ axis }} = {% if axis > 0 %}quotient(rest, u.inverse_taps{{ axis }}){% else %}0u{% endif %};
  tap.point[{{ axis }}] = (rest - outer{{ axis }} * u.taps{{ axis }}) * u.dilation{{ axis }};
  tap.at += tap.point[{{ axis }}] * u.x_step{{ axis }};
  rest = outer{{ axis }};
  {% endfor %}
  return tap;
}

{% set raw = "u32" if not X_VECTORS else "Fetched_x" if x.width == 4 else "Vector" %}
// Zero in the padding.
fn fetch_patch(window: Offset, tap: Offset) -> {{ raw }} {
  let i = window.at + tap.at;
  var raw = {{ raw }}();
  if (is_inside(window, tap)) {
    raw = {{ "word_x(i)" if not X_VECTORS else "fetch4_x(i)" if x.width == 4 else "storage_x(min(i / 8u, u.x_last / 4u))" }};
  }
  return raw;
}
alias RawPatch = {{ raw }};
fn half_of(word: u32, i: u32) -> u32 { return (word >> ((i & 1u) * 16u)) & 0xffffu; }
{% endmacro %}

{% macro start(x) %}
  {% set loads = len(x.line_offsets) %}
  {% for i in range(loads if x.along_k else 1 if X_VECTORS else x.width) %}
  var window{{ i }} = window_at({% if x.along_k %}{{ side_index(x, i) }}{% else %}{{ side_index(x) }} + {{ i * x.spacing }}u{% endif %});
  window{{ i }}.at += job.{{ x.name }};
  {% endfor %}
  var taps: array<Offset, {{ 1 if x.along_k else loads }}>;
  var patches: array<RawPatch, {{ loads * (1 if X_VECTORS else x.width) }}>;
{% endmacro %}

{% macro fetch(x, k, first) %}
  {% for load in range(len(x.line_offsets)) %}
  {% if load == 0 or not x.along_k %}
  taps[{{ load }}] = tap_at({{ k_index(x, k, load) }});
  {% endif %}
  {% if X_VECTORS %}
  patches[{{ load }}] = fetch_patch(window{{ load if x.along_k else 0 }}, taps[{{ 0 if x.along_k else load }}]);
  {% else %}
  {% for i in range(x.width) %}
  patches[{{ load * x.width + i }}] = fetch_patch(window{{ i }}, taps[{{ load }}]);
  {% endfor %}
  {% endif %}
  {% endfor %}
{% endmacro %}

{# What a gather fetched is a word, of which a float16 is the half that its index says. #}
{% macro word(x, load, i) %}patches[{{ load * x.width + i }}], window{{ i }}.at + taps[{{ load }}].at{% endmacro %}

{% macro value(x, load) %}
  {% if X_VECTORS %}
  {{ "decode4_x" if x.width == 4 }}(patches[{{ load }}])
  {% elif x.width == 4 %}
  Vector({% for i in range(4) %}from_word_x({{ word(x, load, i) }}), {% endfor %})
  {% else %}
  Vector({% for i in range(4) %}half_of({{ word(x, load, 2 * i) }}) | (half_of({{ word(x, load, 2 * i + 1) }}) << 16u), {% endfor %})
  {% endif %}
{% endmacro %}
