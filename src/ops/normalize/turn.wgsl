  // Opens a block for COUNT of the thread's quads, x0 and on. A stream has two stretches: QUADS at
  // a time where the whole team is within the line and needs no masks, and one at a time after it.
  {% set WHOLE = STREAMS and stretch == BACKWARDS %}
  {% set COUNT = QUADS - (QUADS - 1) * (STREAMS and not WHOLE) %}
  {% if not STREAMS %}
  {
    const quad = 0u;
  {% elif WHOLE %}
  for (var done = 0u; done < u.whole_quads; done += {{ COUNT }}u) {
    let quad = {% if BACKWARDS %}u.whole_quads - {{ COUNT }}u - {% endif %}done;
  {% else %}
  for (var quad = u.whole_quads; quad < u.share; quad++) {
  {% endif %}
    {% for q in range(COUNT) %}
    let place{{ q }} = place_of(line, member, quad + {{ q }}u, {% if WHOLE %}true{% else %}false{% endif %});
    {% if STREAMS %}
    x{{ q }} = values_at(place{{ q }});
    {% endif %}
    {% endfor %}
