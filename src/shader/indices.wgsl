// The first thread to meet an index out of range describes it here. The host looks when it next
// reads anything, so no call waits. The layout is runtime/fault_log.cpp's.
struct Fault { claimed: atomic<u32>, op_code: u32, low: u32, high: u32, size: u32 }
@group(0) @binding({{ BINDING }}) var<storage, read_write> fault: Fault;

// An int64 index in [-size, size - 1] as a position on its axis; any other is reported, and gives 0.
fn checked_index(index: vec2u, size: u32) -> u32 {
  let negative = index.y == 0xffffffffu;
  let position = index.x + select(0u, size, negative);
  if (position < size && index.y == sign_extended(bitcast<i32>(index.x)).y) {
    return position;
  }
  report(index, size);
  return 0u;
}

// The same for one in [0, size - 1]. A size is below 2^31, so its top bit can say which it was.
fn checked_position(index: vec2u, size: u32) -> u32 {
  let fits = index.x < size && index.y == 0u;
  if (!fits) { report(index, size | 0x80000000u); }
  return select(0u, index.x, fits);
}

// For an operator with a counter: the count that it found, and the one that it was given.
fn report(value: vec2u, size: u32) {
  if (atomicLoad(&fault.claimed) == 0u && atomicExchange(&fault.claimed, 1u) == 0u) {
    fault.op_code = u.op_code;
    fault.low = value.x;
    fault.high = value.y;
    fault.size = size;
  }
}

fn sign_extended(index: i32) -> vec2u {
  return bitcast<vec2u>(vec2i(index, index >> 31u));
}
