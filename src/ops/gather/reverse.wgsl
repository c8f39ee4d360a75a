// ReverseSequence: each run of the output is one step of one sequence.
fn run_start(run: u32) -> u32 {
  var place = vec2u(run / u.second_size, run % u.second_size);
  let length = checked_position(load_lengths(place[{{ 1 - TIME_AXIS }}]), u.steps + 1u);
  let step = place[{{ TIME_AXIS }}];
  place[{{ TIME_AXIS }}] = select(step, length - 1u - step, step < length);
  return (place.x * u.second_size + place.y) * u.run_length;
}

{% include "shader/lib/runs.wgsl" %}
