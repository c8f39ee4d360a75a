{# The tile loader: copies one step along K of A and B into workgroup memory, in vectors of 16 bytes.
   `fetch` starts the loads into registers and `store` ends the copy, so that the step before can be
   multiplied in between.

   An operand `x` is a record that tile_copy.cpp describes. Where its values come from is up to the
   file `x.loader`, with these macros:

     declare(x)            its types and functions
     start(x)              its variables, for the step at `k`
     fetch(x, k, first)    starts the loads of the step at the given `k`
     value(x, load)        what a load fetched, for the step at `k`: a `Vector`, or an f32 if x.width is 1,
                           which only a plain tensor asks for
     before_store(x), after_store(x)    optional, for steps but the masked one

   tile_indices.wgsl tells it which elements a load covers. Those outside the operand may have any
   value. This file masks the end of K and transposes. The multiplier owns the memory, and defines
   `Vector`, `masked`, `write_tile_a` and `write_tile_b`. #}
{% from "matmul/tile_indices.wgsl" import wrapped %}
{% import a.loader as a_loader %}
{% import b.loader as b_loader %}
{% set loaders = dict(a=a_loader, b=b_loader) %}

{% macro declare() %}
{{ a_loader.declare(a) }}

{{ b_loader.declare(b) }}
{% endmacro %}

{% macro start() %}
  {% for x in [a, b] %}
  {% set X = x.name %}
  {% set loader = loaders[X] %}
  // A step of {{ X }} is {{ x.lines }} lines of {{ x.slots }} slots. This thread copies one slot of {{ len(x.line_offsets) }} of the lines.
  let block_{{ X }} = {{ wrapped("(local / " ~ x.slots ~ "u)", x.threads // x.slots) }};
  let line_{{ X }} = block_{{ X }} * {{ x.block_step }}u;
  let slot_{{ X }} = {{ wrapped("local", x.slots) }};
  {{ loader.start(x) }}
  {% endfor %}
{% endmacro %}

{% macro fetch(k, first=false) %}
  {{ a_loader.fetch(a, k, first) }}
  {{ b_loader.fetch(b, k, first) }}
{% endmacro %}

{# Past K, both operands become zero: either may hold a NaN there. `left` is what remains of K. #}
{% macro mask(x, load) %}
  {% set X = x.name %}
  {% set value = X ~ load %}
  {% if x.width == 1 %}
  {{ value }} = select(0.0, {{ value }}, slot_{{ X }} < left);
  {% elif x.along_k %}
  {{ value }} = masked({{ value }}, slot_{{ X }} * {{ x.width }}u, left);
  {% else %}
  {{ value }} = select(Vector(), {{ value }}, line_{{ X }} + {{ x.line_offsets[load] }}u < left);
  {% endif %}
{% endmacro %}

{# Each block of four lines becomes one vector for each value of K that the loads hold. #}
{% macro write_transposed(x) %}
  {% set X = x.name %}
  {% for block in range(len(x.line_offsets) // 4) %}
  {% for k in range(x.width) %}
  {% set element = "[" ~ k ~ "]" if x.width > 1 %}
  write_tile_{{ X }}(stage, slot_{{ X }} * {{ x.width }}u + {{ k }}u, block_{{ X }} + {{ block * x.blocks_at_once }}u,
               Vector({% for i in range(4) %}{{ X }}{{ block * 4 + i }}{{ element }}, {% endfor %}));
  {% endfor %}
  {% endfor %}
{% endmacro %}

{% macro store_operand(x, masked) %}
  {% set X = x.name %}
  {% set loader = loaders[X] %}
  {% set loads = range(len(x.line_offsets)) %}
  {% if x.threads < THREADS %}if (local < {{ x.threads }}u) {% endif %}{
    {% for load in loads %}
    var {{ X }}{{ load }} = {{ loader.value(x, load) }};
    {% endfor %}
    {% for load in loads if masked else [] %}
    {{ mask(x, load) }}
    {% endfor %}
    {% if x.transposed %}
    {{ write_transposed(x) }}
    {% else %}
    {% for load in loads %}
    write_tile_{{ X }}(stage, line_{{ X }} + {{ x.line_offsets[load] }}u, slot_{{ X }}, {{ X }}{{ load }});
    {% endfor %}
    {% endif %}
  }
{% endmacro %}

{% macro optional(name) %}
  {% for x in [a, b] %}
  {% if name in loaders[x.name] %}
  {% set hook = loaders[x.name][name] %}
  {{ hook(x) }}
  {% endif %}
  {% endfor %}
{% endmacro %}

{# Writes the fetched step to buffer stage `stage`. #}
{% macro store(masked=false) %}
  {{ optional("before_store") if not masked }}
  {{ store_operand(a, masked) }}
  {{ store_operand(b, masked) }}
  {{ optional("after_store") if not masked }}
{% endmacro %}
