// The thread at the start of each run of updates with one target reduces the run. So that a long run
// takes few steps, earlier passes of this shader have reduced each aligned block that lies inside
// one run, and then each block of blocks.
{% include "scatter/sorted.wgsl" %}
{% include "scatter/reductions.wgsl" %}

struct Run { total: Partial, end: u32 }

// Takes in updates until the target changes, or until `limit`.
fn extended(start: Run, mine: u32, limit: u32) -> Run {
  var run = start;
  while (run.end < limit && target_at(run.end) == mine) {
    {% for i in range(LEVELS) %}
    {% set level = LEVELS - 1 - i %}
    {
      let span = u.block{{ " * u.block" if level == 1 else "" }};
      if ((run.end & (span - 1u)) == 0u && target_at(run.end + span - 1u) == mine) {
        let total = load4_totals{{ level }}(4u * element_index(run.end / span, u.size / span));
        run = Run(merge(run.total, total), run.end + span);
        continue;
      }
    }
    {% endfor %}
    run = Run(merge(run.total, prepare(update_at(run.end))), run.end + 1u);
  }
  return run;
}

fn kernel(group: u32, local: u32) {
  let thread = group * THREADS + local;
  if (thread >= u.threads) { return; }
  let start = enter(thread) * u.span;
  let mine = target_at(start);
  {% if FINAL %}
  if (target_at(start - 1u) == mine) { return; }
  let at = mine * u.slice + column.element;
  let run = extended(Run(prepare(load_data(at)), start), mine, u.size);
  store_y(at, finish(run.total, run.end - start + 1u));
  {% else %}
  if (target_at(start + u.span - 1u) != mine) { return; }
  let first = Run(prepare(update_at(start)), start + 1u);
  store4_totals(4u * thread, extended(first, mine, start + u.span).total);
  {% endif %}
}
