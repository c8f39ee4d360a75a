{# Defines `offsets_of` for an `index` of type u32 or vec4u. set_broadcasts gives its parameters. #}
{% macro broadcast_offsets(index) %}
alias Index = {{ index }};

// Where each of x0, x1 and so on holds its value for the result at `index`. Only the inputs that
// broadcast are worked out.
fn offsets_of(index: Index) -> array<Index, {{ INPUTS }}> {
  var offsets: array<Index, {{ INPUTS }}>;
  var rest = index;
  {{ add_axes_from(0) }}
  return offsets;
}
{% endmacro %}

{# Axes count from the last. #}
{% macro add_axes_from(axis) %}
{
  var outer = Index();
  if (u.rank > {{ axis + 1 }}u) { outer = rest / u.size{{ axis }}; }
  let position = rest - outer * u.size{{ axis }};
  {% for x in BROADCASTS %}
  offsets[{{ x }}] += position * u.x{{ x }}_stride{{ axis }};
  {% endfor %}
  rest = outer;
}
if (u.rank > {{ axis + 1 }}u) {
  {{ add_axes_from(axis + 1) if axis + 1 < MOST_AXES else "" }}
}
{% endmacro %}
