// One 16-byte load and store for each thread.
fn kernel(group: u32, local: u32) {
  let i = (group * THREADS + local) * 4u;
  store4_y(i, load4_x(i));
}
