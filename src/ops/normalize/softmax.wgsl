{% include "normalize/maximum.wgsl" %}
fn origin_of(line: u32) -> f32 { return 0.0; }
fn centre_part(values: vec4f, place: Place) -> f32 { return largest(values); }
fn centre_of(total: f32) -> f32 { return total; }

{% if LOG %}
fn held(centred: vec4f) -> vec4f { return centred; }
// Each maximum adds 1 to the sum. They are counted apart, so that 1 + 1e-8 keeps its logarithm.
fn peaks_in(values: vec4f) -> vec4<bool> { return (bitcast<vec4u>(values) << vec4u(1u)) == vec4u(); }
fn spread_terms(values: vec4f) -> vec4f { return select(decay4(values), vec4f(), peaks_in(values)); }
fn spread_of(total: f32) -> f32 { return log_one_plus(total); }
fn result(values: vec4f, spread: f32, place: Place) -> vec4f { return values - spread; }
{% else %}
fn held(centred: vec4f) -> vec4f { return decay4(centred); }
fn spread_terms(values: vec4f) -> vec4f { return values; }
fn spread_of(total: f32) -> f32 { return inverse_of(total); }
fn result(values: vec4f, spread: f32, place: Place) -> vec4f { return values * spread; }
{% endif %}
