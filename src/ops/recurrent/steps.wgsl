// A workgroup advances `u.units` hidden units of ITEMS sequences. Its threads split each unit's sum
// over k into slices. If it holds all the units, it takes many steps, with barriers between them.
//
// A unit's state is (h, c, spare, its sequence's length). A pass reads one half of `states`, and
// writes the other. A step is one pass, or two for a GRU that resets before its product.
{% include "recurrent/cell.wgsl" %}

var<workgroup> partials: array<vec4f, THREADS * {{ ITEMS }}>;

fn first_state(direction: u32, item: u32) -> u32 {
  return select(direction * u.batch + item, item * u.directions + direction, u.batch_first == 1u) * u.hidden;
}

{% if QUANTIZED %}
// The scale, and the least and greatest multiples of it, that DynamicQuantizeLinear gives a state.
fn code_range(first: u32, local: u32, slices: u32) -> vec3f {
  var reach = vec2f();
  for (var k = local / u.units; k < u.hidden; k += slices) {
    reach = max(reach, vec2f(-1.0, 1.0) * load4_states(4u * (first + k)).x);
  }
  partials[local] = reach.xyxy;
  workgroupBarrier();
  for (var i = 0u; i < THREADS; i += u.units) { reach = max(reach, partials[i].xy); }
  workgroupBarrier();
  let scale = select(real_divide(reach.x + reach.y, 255.0), 1.0, is_tiny(reach.x + reach.y));
  let zero = round(real_divide(reach.x, scale));
  return vec3f(scale, -zero, 255.0 - zero);
}

fn rounded(h: f32, codes: vec3f) -> f32 { return clamp(round(h * (1.0 / codes.x)), codes.y, codes.z) * codes.x; }
{% endif %}

fn finish(number: u32, direction: u32, item: u32, unit: u32, recurred: vec4f) {
  let states = u.directions * u.batch * u.hidden;
  let place = first_state(direction, item) + unit;
  var state = load4_states(4u * (number % 2u * states + place));
  let step = number / {{ PASSES }}u;
  let is_last = number % {{ PASSES }}u == {{ PASSES - 1 }}u;
  let within = step < u32(state.w);
  let backwards = within && u.reverses == 1u && direction == u.directions - 1u;
  let t = select(step, u32(state.w) - 1u - step, backwards);
  let row = select(t * u.batch + item, item * u.steps + t, u.batch_first == 1u);

  if (within) {
    let extras = (direction * (u.hidden + 3u) + u.hidden) * u.hidden + unit;
    var projected = load4_weights(4u * extras);
    {% for gate in range(GATES) %}
    projected[{{ gate }}] += load_projected(((direction * u.steps * u.batch + row) * {{ GATES }}u + {{ gate }}u) * u.hidden + unit);
    {% endfor %}
    let biased = recurred + load4_weights(4u * (extras + u.hidden));
    state = advance(state, projected, biased, load4_weights(4u * (extras + 2u * u.hidden)), direction, is_last);
  }
  store4_states(4u * ((number + 1u) % 2u * states + place), state);
  if (!is_last) { return; }
  let y = select(t * states + place, (row * u.directions + direction) * u.hidden + unit, u.batch_first == 1u);
  store_Y(y, select(0.0, state.x, within));
  {% if OUTPUTS > 1 %}
  if (step == u.steps - 1u) { store_Y_h(place, state.x); }
  {% endif %}
  {% if OUTPUTS > 2 %}
  if (step == u.steps - 1u) { store_Y_c(place, state.y); }
  {% endif %}
}

fn kernel(group: u32, local: u32) {
  let unit = group % u.tiles * u.units + local % u.units;
  let first_item = group / u.tiles % u.item_groups * {{ ITEMS }}u;
  let direction = group / u.tiles / u.item_groups;
  let slice = local / u.units;
  let slices = THREADS / u.units;
  let column = direction * (u.hidden + 3u) * u.hidden + unit;

  for (var number = u.first_pass; number < u.end_pass; number++) {
    let half = number % 2u * u.directions * u.batch * u.hidden;
    {% for i in range(ITEMS) %}
    let first{{ i }} = half + first_state(direction, min(first_item + {{ i }}u, u.batch - 1u));
    var sum{{ i }} = vec4f();
    {% endfor %}
    {% if QUANTIZED %}
    let codes = code_range(first0, local, slices);
    {% endif %}
    // A step's time is mostly waiting for memory, so several rows of R are loaded together.
    {% set ROWS = 8 if ITEMS == 1 else 2 %}
    for (var k = slice; k < u.hidden; k += {{ ROWS }}u * slices) {
      {% for j in range(ROWS) %}
      let k{{ j }} = k + {{ j }}u * slices;
      let weights{{ j }} = load4_weights(4u * (column + k{{ j }} * u.hidden));
      {% for i in range(ITEMS) %}
      let h{{ i }}_{{ j }} = load4_states(4u * (first{{ i }} + k{{ j }})).x;
      {% endfor %}
      {% endfor %}
      {% for j in range(ROWS) %}
      {% for i in range(ITEMS) %}
      sum{{ i }} += select(vec4f(), weights{{ j }} * {% if QUANTIZED %}rounded(h0_{{ j }}, codes){% else %}h{{ i }}_{{ j }}{% endif %}, k{{ j }} < u.hidden);
      {% endfor %}
      {% endfor %}
    }
    {% for i in range(ITEMS) %}
    partials[{{ i }}u * THREADS + local] = sum{{ i }};
    {% endfor %}
    workgroupBarrier();
    // There are no fewer slices than items.
    if (slice < {{ ITEMS }}u && first_item + slice < u.batch && unit < u.hidden) {
      var total = vec4f();
      for (var i = local % u.units; i < THREADS; i += u.units) { total += partials[slice * THREADS + i]; }
      finish(number, direction, first_item + slice, unit, total);
    }
    storageBarrier();
    workgroupBarrier();
  }
}
