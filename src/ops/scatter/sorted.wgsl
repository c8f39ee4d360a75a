// The updates are [outer, size, inner, slice]. `targets` is [outer, size, inner], sorted along its
// middle axis, and `order` says which update each came from. A thread keeps to one column of that
// axis, and neighbouring threads to neighbouring columns.
struct Column { outer: u32, inner: u32, element: u32 }
var<private> column: Column;

// Sets the thread's column, and returns its place in it.
fn enter(thread: u32) -> u32 {
  let update = thread / u.slice;
  let line = update / u.inner;
  column = Column(line / u.places, update - line * u.inner, thread - update * u.slice);
  return line - column.outer * u.places;
}

// In a tensor whose middle axis has `places`.
fn update_index(place: u32, places: u32) -> u32 { return (column.outer * places + place) * u.inner + column.inner; }
fn element_index(place: u32, places: u32) -> u32 { return update_index(place, places) * u.slice + column.element; }

// Beyond either end of the column, one that no update has.
fn target_at(place: u32) -> u32 { return select(~0u, load_targets(update_index(place, u.size)), place < u.size); }

fn update_at(place: u32) -> Element_updates {
  return load_updates(element_index(load_order(update_index(place, u.size)).x, u.size));
}
