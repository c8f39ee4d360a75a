// Turns RESULTS finished sums into results: bias, residual, activation, and their places in Y.
{% include "conv/activation.wgsl" %}
{% set FOUR = "4" if Y_VEC4 else "" %}
alias Result = {{ "vec4f" if Y_VEC4 else "f32" }};

struct Place { at: u32, channel: u32, inside: bool }

{% if PHASE_RANK %}
// In a transposed convolution, a pixel stands for a block of Y, and a column for a channel at one
// phase, which is a position in that block.
fn place_of(group: u32, pixel: u32, column: u32, inside: bool) -> Place {
  var phase = column / u.outputs;
  var block = pixel;
  let channel = (group - phase) * u.outputs + column;
  var place = Place(channel * u.y_channel, channel, inside);
  {% for i in range(PHASE_RANK) %}
  {% set axis = PHASE_RANK - 1 - i %}
  {
    let outer_block = block / u.blocks{{ axis }};
    let outer_phase = phase / u.phases{{ axis }};
    let y = (block - outer_block * u.blocks{{ axis }} - outer_phase) * u.phases{{ axis }} + phase - u.crop{{ axis }};
    place.at += y * u.y_step{{ axis }};
    place.inside &= y < u.y_size{{ axis }};
    block = outer_block;
    phase = outer_phase;
  }
  {% endfor %}
  place.at += block * u.y_image;
  return place;
}
{% else %}
fn place_of(group: u32, pixel: u32, column: u32, inside: bool) -> Place {
  let channel = group * u.outputs + column;
  {% if Y_LAST %}
  return Place(pixel * u.channels + channel, channel, inside);
  {% else %}
  return Place((pixel / u.image_pixels * (u.channels - 1u) + channel) * u.image_pixels + pixel, channel, inside);
  {% endif %}
}
{% endif %}

// One branch is around all the loads of a tensor, so that they are waited for once.
fn finish(sums: array<Result, {{ RESULTS }}>, places: array<Place, {{ RESULTS }}>) {
  var values = sums;
  if (u.has_bias != 0u) {
    {% for i in range(RESULTS) %}
    values[{{ i }}] += load{{ FOUR if Y_LAST }}_bias(places[{{ i }}].channel);
    {% endfor %}
  }
  if (u.has_residual != 0u) {
    {% for i in range(RESULTS) %}
    values[{{ i }}] += load{{ FOUR }}_residual(places[{{ i }}].at);
    {% endfor %}
  }
  {% for i in range(RESULTS) %}
  if (places[{{ i }}].inside) { store{{ FOUR }}_y(places[{{ i }}].at, activate{{ FOUR }}(values[{{ i }}])); }
  {% endfor %}
}
