#pragma once

// Linear quantization: a real number is (integer - zero point) * scale.

#include "core/op.h"

namespace wgk::integer {

/// The contracts.
std::vector<TensorType> infer_quantized(const Call& call);
std::vector<TensorType> infer_dequantized(const Call& call);

Variant linear_variant();
std::vector<Variant> dynamic_variants();

void quantize_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
void dequantize_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
void dynamic_reference(const Call& call, Arrays inputs, std::span<Array> outputs);

Sample sample_linear(const Op& op, Rng& rng);
Sample sample_dynamic(const Op& op, Rng& rng);
Distribution linear_distribution(const Call& call, std::size_t input);

}  // namespace wgk::integer
