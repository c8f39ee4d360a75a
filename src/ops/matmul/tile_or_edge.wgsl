// The grid has the tiles first, and then the workgroups of edges.wgsl.
fn kernel(group: u32, local: u32) {
  {% if EDGES %}
  if (group < u.tile_groups) { whole_tile(group, local); } else { edge(group - u.tile_groups, local); }
  {% else %}
  whole_tile(group, local);
  {% endif %}
}
