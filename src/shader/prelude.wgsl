{% if F16 %}
enable f16;
{% endif %}
{% if ENABLE_SUBGROUPS %}
enable subgroups;
diagnostic(off, subgroup_uniformity);
{% endif %}
{% if MATRICES %}
enable chromium_experimental_subgroup_matrix;
diagnostic(off, chromium.subgroup_matrix_uniformity);
{% endif %}

struct Uniforms { {{ UNIFORMS }}}
@group(0) @binding(0) var<uniform> u: Uniforms;

const THREADS = {{ THREADS }}u;
{% if MATRICES %}
var<private> subgroup: u32;
{% endif %}

// Workgroups are numbered in one line, and wrapped into rows only because grids have limits.
@compute @workgroup_size({{ THREADS }})
fn main(
  @builtin(workgroup_id) id: vec3u,
  @builtin(local_invocation_index) local: u32,
  {% if MATRICES %}
  @builtin(subgroup_id) subgroup_id: u32,
  {% endif %}
) {
  {% if MATRICES %}
  subgroup = subgroup_id;
  {% endif %}
  let group = u.first_group + id.y * u.grid_width + id.x;
  if (group < u.end_group) {
    kernel(group, local);
  }
}

// The 128 bits from bit `bits` of five words on. Shifts count modulo 32, so one by 32 takes two.
fn shifted_words(first: vec4u, fifth: u32, bits: u32) -> vec4u {
  return (first >> vec4u(bits)) | ((vec4u(first.yzw, fifth) << vec4u(1u)) << vec4u(31u - bits));
}

// WGSL leaves open what a value too large for float16 becomes. Infinity always converts to itself.
fn overflow_half(value: f32) -> f32 {
  return select(value, value * 3.0e38, abs(value) >= 65520.0);
}

// Packing is defined only within float16's range: SwiftShader turns infinity into NaN, and lets a
// NaN spill into its neighbour. So both are set on the bits.
fn pack_halves(pair: vec2f) -> u32 {
  let bits = bitcast<vec2u>(pair);
  let size = bits & vec2u(0x7fffffffu);
  let beyond = size >= vec2u(0x477ff000u);  // 65520, which rounds to infinity
  let special = select(vec2u(0x7c00u), vec2u(0x7e00u), size > vec2u(0x7f800000u));
  let halves = select(vec2u(), special | ((bits ^ size) >> vec2u(16u)), beyond);
  return pack2x16float(select(pair, vec2f(), beyond)) | halves.x | (halves.y << 16u);
}

// One sum of the sizes shows that all four are within the range.
fn pack_four_halves(values: vec4f) -> vec2u {
  let sizes = abs(values);
  if (bitcast<u32>((sizes.x + sizes.y) + (sizes.z + sizes.w)) < 0x477ff000u) {
    return vec2u(pack2x16float(values.xy), pack2x16float(values.zw));
  }
  return vec2u(pack_halves(values.xy), pack_halves(values.zw));
}
