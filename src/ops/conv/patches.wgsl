// Where the window of an output pixel lies in X. Coordinates in the padding before X wrap around,
// so that one comparison finds the padding on both sides.
alias Point = array<u32, {{ RANK }}>;

// Of a window's first tap, or from there to another tap.
struct Offset { at: u32, point: Point }

// Pixels count through all images.
fn window_at(pixel: u32) -> Offset {
  var window: Offset;
  var rest = pixel;
  {% for i in range(RANK) %}
  {% set axis = RANK - 1 - i %}
  let outer{{ axis }} = rest / u.grid{{ axis }};
  window.point[{{ axis }}] = (rest - outer{{ axis }} * u.grid{{ axis }}) * u.stride{{ axis }} - u.before{{ axis }};
  window.at += window.point[{{ axis }}] * u.x_step{{ axis }};
  rest = outer{{ axis }};
  {% endfor %}
  window.at += rest * u.x_image;
  return window;
}

fn is_inside(window: Offset, tap: Offset) -> bool {
  return {% for axis in range(RANK) %}{{ " & " if axis > 0 }}(window.point[{{ axis }}] + tap.point[{{ axis }}] < u.x_size{{ axis }}){% endfor %};
}
