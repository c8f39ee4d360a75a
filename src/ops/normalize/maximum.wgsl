// Softmax subtracts the row's maximum, so that no exponential overflows.
const IDENTITY = -0x1.fffffep127f;
fn combine(a: f32, b: f32) -> f32 { return max(a, b); }
fn largest(values: vec4f) -> f32 { return max(max(values.x, values.y), max(values.z, values.w)); }

// For a <= 0, where the bits rise as it falls.
fn decay(a: f32) -> f32 { return select(0.0, exp(a), bitcast<u32>(a) < bitcast<u32>(-87.0f)); }
fn decay4(a: vec4f) -> vec4f { return vec4f(decay(a.x), decay(a.y), decay(a.z), decay(a.w)); }

// NaN where the row holds one, or nothing but -infinity.
fn inverse_of(total: f32) -> f32 { return select(not_a_number(), 1.0 / total, is_normal(total)); }
