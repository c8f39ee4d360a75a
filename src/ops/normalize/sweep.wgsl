{# A thread's part of a row is `vec4s` variables, x0 and on. A `part` gives that number, whether the row
   `streams` through them, and the names of the `row` and of the `thread`'s index among the row's. #}

{# Declares the variables. A row that fits is loaded once, here. #}
{% macro hold(part) %}
{% for v in range(part.vec4s) %}
{% if part.streams %}
var x{{ v }} = vec4f();
{% else %}
var x{{ v }} = values_at(place_of({{ part.row }}, {{ part.thread }}, {{ v }}u, false));
{% endif %}
{% endfor %}
{% endmacro %}

{# Renders the caller's body wherever some of the variables hold values, with the list of their numbers.
   place0 and on say where the values are from. #}
{% macro sweep(part, backwards=false) %}
{% if not part.streams %}
{
  const first = 0u;
  {{ visit(part, range(part.vec4s), false, caller) }}
}
{% elif backwards %}
{{ stream_tail(part, caller) }}
{{ stream_bulk(part, caller, first="u.whole_vec4s - " ~ part.vec4s ~ "u - done") }}
{% else %}
{{ stream_bulk(part, caller, first="done") }}
{{ stream_tail(part, caller) }}
{% endif %}
{% endmacro %}

{% macro stream_bulk(part, body, first) %}
// All the row's threads are within it, and need no masks.
for (var done = 0u; done < u.whole_vec4s; done += {{ part.vec4s }}u) {
  let first = {{ first }};
  {{ visit(part, range(part.vec4s), true, body) }}
}
{% endmacro %}

{% macro stream_tail(part, body) %}
for (var first = u.whole_vec4s; first < u.share; first++) {
  {{ visit(part, [0], false, body) }}
}
{% endmacro %}

{% macro visit(part, vec4s, whole, body) %}
{% for v in vec4s %}
let place{{ v }} = place_of({{ part.row }}, {{ part.thread }}, first + {{ v }}u, {{ "true" if whole else "false" }});
{% if part.streams %}
x{{ v }} = values_at(place{{ v }});
{% endif %}
{% endfor %}
{{ body(vec4s) }}
{% endmacro %}
