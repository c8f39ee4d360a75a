// Where a token's query and key start, for one head of the output.
fn query_at(token: u32, head: u32) -> u32 { return token * u.query_pitch + head / u.per_query * u.key_width; }
fn key_at(token: u32, head: u32) -> u32 { return u.key_first + token * u.key_pitch + head / u.per_key * u.key_width; }

// Four features from the ith on, with zeros past the end of the head.
fn within_head(features: vec4f, i: u32) -> vec4f {
  return {% if WHOLE %}features{% else %}select(vec4f(), features, i + vec4u(0u, 1u, 2u, 3u) < vec4u(u.key_width)){% endif %};
}
