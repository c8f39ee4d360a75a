// One workgroup's share of the matmul: a tile of one matrix of the batch, over a range of K.
struct Job {
  a: u32,       // where this matrix starts in A
  b: u32,
  matrix: u32,  // in the result; each split of K writes a whole batch of its own
  row: u32,
  column: u32,
  k_begin: u32,
  k_end: u32,
}

fn job_of(group: u32, tile_m: u32, tile_n: u32) -> Job {
  return job_among(group, u.tiles_down, u.tiles_across, tile_m, tile_n);
}

fn job_among(group: u32, down: u32, across: u32, tile_m: u32, tile_n: u32) -> Job {
  var job: Job;
  let line = group / across;
  job.column = (group - line * across) * tile_n;
  job.matrix = line / down;
  job.row = (line - job.matrix * down) * tile_m;
  var rest = job.matrix;
  // Innermost axis first. What is left over after the last is the split.
  {% for axis in range(BATCH_AXES) %}
  if (u.batch_rank > {{ axis }}u) {
    let outer = rest / u.batch{{ axis }};
    let index = rest - outer * u.batch{{ axis }};
    job.a += index * u.a_batch{{ axis }};
    job.b += index * u.b_batch{{ axis }};
    rest = outer;
  {% endfor %}
  {% for axis in range(BATCH_AXES) %}}{% endfor %}
  job.k_begin = rest * u.k_share;
  job.k_end = min(job.k_begin + u.k_share, u.k);
  return job;
}
