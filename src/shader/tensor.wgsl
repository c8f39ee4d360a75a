// Tensor {{ X }}, indexed in elements whatever its layout, packing and number of segments.
{% if SIZE == 8 %}
alias Vec4_{{ X }} = array<vec2u, 4>;
{% else %}
alias Vec4_{{ X }} = vec4<{{ TYPE }}>;
{% endif %}
alias Element_{{ X }} = {{ TYPE }};
{% set HALF = SIZE == 2 and TYPE == "f32" %}
{% set PER_WORD = max(4 // SIZE, 1) %}
{% set WIDE = SIZE < 8 and (STORAGE == "vec4u" or STORAGE == "vec2u") %}
{% for w in range(SEGMENTS) %}
@group(0) @binding({{ BINDING + w }})
var<storage, read{% if WRITES %}_write{% endif %}> segment{{ w }}_{{ X }}: array<{{ STORAGE }}>;
{% endfor %}
{% if STORAGE == "atomic<u32>" and SIZE == 4 %}
{% include "shader/atomic.wgsl" %}
{% elif WRITES %}
{% include "shader/store.wgsl" %}
{% endif %}
{% if READS %}
{% include "shader/load.wgsl" %}
{% endif %}
