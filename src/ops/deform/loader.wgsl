{# Loads B for the matmul's tiled kernel: what each moved tap samples from X. K counts channels and then
   taps, a column is an output pixel, and job.b is the group's first plane of X. A sample's addresses
   depend on loads, so nothing is fetched ahead. #}
{% from "matmul/tile_indices.wgsl" import side_index, k_index %}

{% macro declare(x) %}
// Linear interpolation, with zeros outside X. A cell before the start wraps, and so lies past the end.
fn sampled(plane: u32, tap: u32, pixel: u32) -> f32 {
  let moved = plane / u.planes_per_offset * u.taps + tap;
  var rest = vec2u(tap, pixel);
  {% for back in range(AXES) %}
  {% set a = AXES - 1 - back %}
  let sizes{{ a }} = vec2u(u.taps{{ a }}, u.grid{{ a }});
  let own{{ a }} = {% if a > 0 %}rest % sizes{{ a }}{% else %}rest{% endif %};
  rest /= sizes{{ a }};
  let offset{{ a }} = load_offset((moved * {{ AXES }}u + {{ a }}u) * u.n + pixel);
  let whole{{ a }} = floor(offset{{ a }});
  let plain{{ a }} = own{{ a }}.x * u.dilation{{ a }} + own{{ a }}.y * u.stride{{ a }} - u.before{{ a }};
  let cells{{ a }} = plain{{ a }} + u32(i32(clamp(whole{{ a }}, -0x1p30f, 0x1p30f))) + vec2u(0u, 1u);
  let weights{{ a }} = vec2f(1.0 - (offset{{ a }} - whole{{ a }}), offset{{ a }} - whole{{ a }});
  {% endfor %}
  let value = {{ interpolated(0, "plane") }};
  return value{% if MASK %} * load_mask(moved * u.n + pixel){% endif %};
}

fn sampled4(first_plane: u32, k: u32, pixel: u32) -> Vector {
  let channel = k / u.taps;
  var values = Vector();
  // A loop, because four copies for each load take a driver long to compile.
  for (var i = 0u; i < 4u; i++) {
    values = Vector(values.yzw, sampled(first_plane + channel, k - channel * u.taps, pixel + i * {{ x.spacing }}u));
  }
  return values;
}
{% endmacro %}

{# Over the axes from `a` on, where the earlier ones lead to `index`. #}
{% macro interpolated(a, index) %}
{% if a == AXES %}
load_x({{ index }})
{% else %}
dot(weights{{ a }}, select(vec2f(), vec2f(
  {% for side in ["x", "y"] %}
  {{ interpolated(a + 1, "(" ~ index ~ " * u.x_size" ~ a ~ " + cells" ~ a ~ "." ~ side ~ ")") }},
  {% endfor %}
), cells{{ a }} < vec2u(u.x_size{{ a }})))
{% endif %}
{% endmacro %}

{% macro start(x) %}{% endmacro %}

{% macro fetch(x, k, first) %}{% endmacro %}

{% macro value(x, load) %}sampled4(job.b, {{ k_index(x, "k", load) }}, {{ side_index(x) }}){% endmacro %}
