// Copies an operand's lines to where each starts a 16-byte vector. What follows a line's end is never used.
fn kernel(group: u32, local: u32) {
  let i = (group * THREADS + local) * 4u;
  if (i > u.y_last) { return; }
  let line = i / u.padded;
  store4_y(i, load4_x(line * u.length + (i - line * u.padded)));
}
