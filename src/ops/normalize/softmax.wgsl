// The METHOD of Softmax and LogSoftmax. They subtract the row's maximum, and their normalizer is the
// inverse, or the logarithm, of the sum of the exponentials.
{% include "normalize/maximum.wgsl" %}
fn origin_of(row: u32) -> f32 { return 0.0; }
fn partial_of(values: vec4f, place: Place) -> f32 { return largest(values); }
fn mean_or_max_of(total: f32) -> f32 { return total; }

{% if LOG %}
{% include "shader/lib/exponential.wgsl" %}
fn held(differences: vec4f) -> vec4f { return differences; }
// Each maximum adds 1 to the sum. They are counted apart, so that 1 + 1e-8 keeps its logarithm.
fn peaks_in(values: vec4f) -> vec4<bool> { return (bitcast<vec4u>(values) << vec4u(1u)) == vec4u(); }
fn terms_of(values: vec4f) -> vec4f { return select(decay4(values), vec4f(), peaks_in(values)); }
fn normalizer_of(total: f32) -> f32 { return log_one_plus(total); }
fn result(values: vec4f, normalizer: f32, place: Place) -> vec4f { return values - normalizer; }
{% else %}
fn held(differences: vec4f) -> vec4f { return decay4(differences); }
fn terms_of(values: vec4f) -> vec4f { return values; }
fn normalizer_of(total: f32) -> f32 { return inverse_of(total); }
fn result(values: vec4f, normalizer: f32, place: Place) -> vec4f { return values * normalizer; }
{% endif %}
