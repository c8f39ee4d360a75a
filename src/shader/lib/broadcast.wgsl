// Where each of x0, x1 and so on holds its value for the result at `index`, a u32 or a vec4u. Only
// the inputs whose bit is set in BROADCASTS are worked out. Axes count from the last.
fn offsets_of(index: Index) -> array<Index, {{ INPUTS }}> {
  var offsets: array<Index, {{ INPUTS }}>;
  var rest = index;
  {% for axis in range(MOST_AXES) %}
  {
    var outer = Index();
    if (u.rank > {{ axis + 1 }}u) { outer = rest / u.size{{ axis }}; }
    let position = rest - outer * u.size{{ axis }};
    {% set bits = BROADCASTS %}
    {% for x in range(INPUTS) %}
    {% if bits % 2 %}
    offsets[{{ x }}] += position * u.x{{ x }}_stride{{ axis }};
    {% endif %}
    {% set bits = bits // 2 %}
    {% endfor %}
    rest = outer;
  }
  if (u.rank > {{ axis + 1 }}u) {
  {% endfor %}
  {% for axis in range(MOST_AXES) %}}{% endfor %}
  return offsets;
}
