#pragma once

// `make functions` writes this file from the registry. A function takes the required inputs, then
// the required attributes, then a struct of all that is optional. An empty list there is left out.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "wgk/call.h"
#include "wgk/device.h"

namespace wgk {

inline Tensor abs(const Tensor& x) { return call("Abs", {x})[0]; }

inline Tensor acos(const Tensor& input) { return call("Acos", {input})[0]; }

inline Tensor acosh(const Tensor& input) { return call("Acosh", {input})[0]; }

inline Tensor add(const Tensor& a, const Tensor& b) { return call("Add", {a, b})[0]; }

inline Tensor logical_and(const Tensor& a, const Tensor& b) { return call("And", {a, b})[0]; }

inline Tensor asin(const Tensor& input) { return call("Asin", {input})[0]; }

inline Tensor asinh(const Tensor& input) { return call("Asinh", {input})[0]; }

inline Tensor atan(const Tensor& input) { return call("Atan", {input})[0]; }

inline Tensor atanh(const Tensor& input) { return call("Atanh", {input})[0]; }

struct AttentionOptions {
  Tensor attn_mask;
  Tensor past_key;
  Tensor past_value;
  Tensor nonpad_kv_seqlen;
  bool is_causal = false;
  std::optional<std::int64_t> q_num_heads;
  std::optional<std::int64_t> kv_num_heads;
  std::optional<float> scale;
  float softcap = 0.0F;
  std::int64_t left_window_size = -1;
  std::int64_t right_window_size = -1;
  std::int64_t qk_matmul_output_mode = 0;
  std::optional<std::int64_t> softmax_precision;
};

inline Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v,
                        const AttentionOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("is_causal", std::int64_t{options.is_causal});
  if (options.q_num_heads) attributes.emplace("q_num_heads", *options.q_num_heads);
  if (options.kv_num_heads) attributes.emplace("kv_num_heads", *options.kv_num_heads);
  if (options.scale) attributes.emplace("scale", double{*options.scale});
  attributes.emplace("softcap", double{options.softcap});
  attributes.emplace("left_window_size", options.left_window_size);
  attributes.emplace("right_window_size", options.right_window_size);
  attributes.emplace("qk_matmul_output_mode", options.qk_matmul_output_mode);
  if (options.softmax_precision)
    attributes.emplace("softmax_precision", *options.softmax_precision);
  return call(
      "Attention",
      {q, k, v, options.attn_mask, options.past_key, options.past_value, options.nonpad_kv_seqlen},
      attributes)[0];
}

inline Tensor bias_gelu(const Tensor& a, const Tensor& b) { return call("BiasGelu", {a, b})[0]; }

inline Tensor bit_shift(const Tensor& x, const Tensor& y, const std::string& direction) {
  return call("BitShift", {x, y}, {{"direction", direction}})[0];
}

inline Tensor bitwise_and(const Tensor& a, const Tensor& b) {
  return call("BitwiseAnd", {a, b})[0];
}

inline Tensor bitwise_not(const Tensor& x) { return call("BitwiseNot", {x})[0]; }

inline Tensor bitwise_or(const Tensor& a, const Tensor& b) { return call("BitwiseOr", {a, b})[0]; }

inline Tensor bitwise_xor(const Tensor& a, const Tensor& b) {
  return call("BitwiseXor", {a, b})[0];
}

inline Tensor ceil(const Tensor& x) { return call("Ceil", {x})[0]; }

struct CenterCropPadOptions {
  std::vector<std::int64_t> axes;
};

inline Tensor center_crop_pad(const Tensor& input_data, const std::vector<std::int64_t>& shape,
                              const CenterCropPadOptions& options = {}) {
  Attributes attributes{{"shape", shape}};
  if (!options.axes.empty()) attributes.emplace("axes", options.axes);
  return call("CenterCropPad", {input_data, Tensor()}, attributes)[0];
}

struct CompressOptions {
  std::optional<std::int64_t> axis;
  std::optional<std::int64_t> count;
};

inline Tensor compress(const Tensor& input, const Tensor& condition,
                       const CompressOptions& options = {}) {
  Attributes attributes{};
  if (options.axis) attributes.emplace("axis", *options.axis);
  if (options.count) attributes.emplace("count", *options.count);
  return call("Compress", {input, condition, Tensor()}, attributes)[0];
}

struct ConstantOptions {
  std::optional<TensorAttribute> value;
  std::optional<float> value_float;
  std::vector<double> value_floats;
  std::optional<std::int64_t> value_int;
  std::vector<std::int64_t> value_ints;
};

inline Tensor constant(const Device& device, const ConstantOptions& options = {}) {
  Attributes attributes{};
  if (options.value) attributes.emplace("value", *options.value);
  if (options.value_float) attributes.emplace("value_float", double{*options.value_float});
  if (!options.value_floats.empty()) attributes.emplace("value_floats", options.value_floats);
  if (options.value_int) attributes.emplace("value_int", *options.value_int);
  if (!options.value_ints.empty()) attributes.emplace("value_ints", options.value_ints);
  return device.call("Constant", {}, attributes)[0];
}

inline Tensor cos(const Tensor& input) { return call("Cos", {input})[0]; }

inline Tensor cosh(const Tensor& input) { return call("Cosh", {input})[0]; }

struct CumProdOptions {
  bool exclusive = false;
  bool reverse = false;
};

inline Tensor cum_prod(const Tensor& x, std::int64_t axis, const CumProdOptions& options = {}) {
  Attributes attributes{{"axis", axis}};
  attributes.emplace("exclusive", std::int64_t{options.exclusive});
  attributes.emplace("reverse", std::int64_t{options.reverse});
  return call("CumProd", {x, Tensor()}, attributes)[0];
}

struct CumSumOptions {
  bool exclusive = false;
  bool reverse = false;
};

inline Tensor cum_sum(const Tensor& x, std::int64_t axis, const CumSumOptions& options = {}) {
  Attributes attributes{{"axis", axis}};
  attributes.emplace("exclusive", std::int64_t{options.exclusive});
  attributes.emplace("reverse", std::int64_t{options.reverse});
  return call("CumSum", {x, Tensor()}, attributes)[0];
}

inline Tensor div(const Tensor& a, const Tensor& b) { return call("Div", {a, b})[0]; }

struct EmbedLayerNormalizationOptions {
  Tensor segment_ids;
  Tensor segment_embedding;
  Tensor mask;
  Tensor position_ids;
  float epsilon = 1e-12F;
  std::optional<std::int64_t> mask_index_type;
};

inline Tensor embed_layer_normalization(const Tensor& input_ids, const Tensor& word_embedding,
                                        const Tensor& position_embedding, const Tensor& gamma,
                                        const Tensor& beta,
                                        const EmbedLayerNormalizationOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("epsilon", double{options.epsilon});
  if (options.mask_index_type) attributes.emplace("mask_index_type", *options.mask_index_type);
  return call("EmbedLayerNormalization",
              {input_ids, options.segment_ids, word_embedding, position_embedding,
               options.segment_embedding, gamma, beta, options.mask, options.position_ids},
              attributes)[0];
}

inline Tensor equal(const Tensor& a, const Tensor& b) { return call("Equal", {a, b})[0]; }

inline Tensor erf(const Tensor& input) { return call("Erf", {input})[0]; }

inline Tensor exp(const Tensor& input) { return call("Exp", {input})[0]; }

inline Tensor expm1(const Tensor& input) { return call("Expm1", {input})[0]; }

struct FastGeluOptions {
  Tensor bias;
};

inline Tensor fast_gelu(const Tensor& x, const FastGeluOptions& options = {}) {
  return call("FastGelu", {x, options.bias})[0];
}

inline Tensor floor(const Tensor& x) { return call("Floor", {x})[0]; }

struct GatherBlockQuantizedOptions {
  Tensor zero_points;
  std::int64_t bits = 4;
  std::int64_t block_size = 128;
  std::int64_t gather_axis = 0;
  std::int64_t quantize_axis = 1;
};

inline Tensor gather_block_quantized(const Tensor& data, const Tensor& indices,
                                     const Tensor& scales,
                                     const GatherBlockQuantizedOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("bits", options.bits);
  attributes.emplace("block_size", options.block_size);
  attributes.emplace("gather_axis", options.gather_axis);
  attributes.emplace("quantize_axis", options.quantize_axis);
  return call("GatherBlockQuantized", {data, indices, scales, options.zero_points}, attributes)[0];
}

struct GatherNDOptions {
  std::int64_t batch_dims = 0;
};

inline Tensor gather_nd(const Tensor& data, const Tensor& indices,
                        const GatherNDOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("batch_dims", options.batch_dims);
  return call("GatherND", {data, indices}, attributes)[0];
}

inline Tensor greater(const Tensor& a, const Tensor& b) { return call("Greater", {a, b})[0]; }

inline Tensor greater_or_equal(const Tensor& a, const Tensor& b) {
  return call("GreaterOrEqual", {a, b})[0];
}

struct GroupQueryAttentionOptions {
  Tensor key;
  Tensor value;
  Tensor past_key;
  Tensor past_value;
  Tensor cos_cache;
  Tensor sin_cache;
  Tensor position_ids;
  Tensor attention_bias;
  Tensor head_sink;
  Tensor k_scale;
  Tensor v_scale;
  Tensor q_norm_weight;
  Tensor k_norm_weight;
  Tensor query_seqlens;
  std::optional<float> scale;
  float softcap = 0.0F;
  bool causal = true;
  std::int64_t local_window_size = -1;
  bool do_rotary = false;
  bool rotary_interleaved = false;
  std::int64_t smooth_softmax = -1;
  float qk_norm_epsilon = 1e-06F;
  std::optional<float> q_norm_epsilon;
  std::optional<float> k_norm_epsilon;
  std::int64_t qk_output = 0;
  bool sliding_window_cache = false;
  std::string k_quant_type = "NONE";
  std::string v_quant_type = "NONE";
  std::optional<std::int64_t> kv_cache_bit_width;
};

inline Tensor group_query_attention(const Tensor& query, const Tensor& seqlens_k,
                                    std::int64_t num_heads, std::int64_t kv_num_heads,
                                    const std::vector<std::int64_t>& total_sequence_length,
                                    const GroupQueryAttentionOptions& options = {}) {
  Attributes attributes{{"num_heads", num_heads},
                        {"kv_num_heads", kv_num_heads},
                        {"total_sequence_length", total_sequence_length}};
  if (options.scale) attributes.emplace("scale", double{*options.scale});
  attributes.emplace("softcap", double{options.softcap});
  attributes.emplace("causal", std::int64_t{options.causal});
  attributes.emplace("local_window_size", options.local_window_size);
  attributes.emplace("do_rotary", std::int64_t{options.do_rotary});
  attributes.emplace("rotary_interleaved", std::int64_t{options.rotary_interleaved});
  attributes.emplace("smooth_softmax", options.smooth_softmax);
  attributes.emplace("qk_norm_epsilon", double{options.qk_norm_epsilon});
  if (options.q_norm_epsilon) attributes.emplace("q_norm_epsilon", double{*options.q_norm_epsilon});
  if (options.k_norm_epsilon) attributes.emplace("k_norm_epsilon", double{*options.k_norm_epsilon});
  attributes.emplace("qk_output", options.qk_output);
  attributes.emplace("sliding_window_cache", std::int64_t{options.sliding_window_cache});
  attributes.emplace("k_quant_type", options.k_quant_type);
  attributes.emplace("v_quant_type", options.v_quant_type);
  if (options.kv_cache_bit_width)
    attributes.emplace("kv_cache_bit_width", *options.kv_cache_bit_width);
  return call("GroupQueryAttention",
              {query, options.key, options.value, options.past_key, options.past_value, seqlens_k,
               Tensor(), options.cos_cache, options.sin_cache, options.position_ids,
               options.attention_bias, options.head_sink, options.k_scale, options.v_scale,
               options.q_norm_weight, options.k_norm_weight, options.query_seqlens},
              attributes)[0];
}

inline Tensor hard_swish(const Tensor& x) { return call("HardSwish", {x})[0]; }

inline Tensor identity(const Tensor& input) { return call("Identity", {input})[0]; }

inline Tensor is_nan(const Tensor& x) { return call("IsNaN", {x})[0]; }

inline Tensor less(const Tensor& a, const Tensor& b) { return call("Less", {a, b})[0]; }

inline Tensor less_or_equal(const Tensor& a, const Tensor& b) {
  return call("LessOrEqual", {a, b})[0];
}

inline Tensor log(const Tensor& input) { return call("Log", {input})[0]; }

inline Tensor log1p(const Tensor& input) { return call("Log1p", {input})[0]; }

struct LogCumSumExpOptions {
  std::int64_t axis = 0;
};

inline Tensor log_cum_sum_exp(const Tensor& x, const LogCumSumExpOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("axis", options.axis);
  return call("LogCumSumExp", {x}, attributes)[0];
}

inline Tensor matmul(const Tensor& a, const Tensor& b) { return call("MatMul", {a, b})[0]; }

inline Tensor maximum(const std::vector<Tensor>& inputs) { return call("Max", inputs)[0]; }

inline Tensor mean(const std::vector<Tensor>& inputs) { return call("Mean", inputs)[0]; }

inline Tensor minimum(const std::vector<Tensor>& inputs) { return call("Min", inputs)[0]; }

inline Tensor mish(const Tensor& x) { return call("Mish", {x})[0]; }

inline Tensor mul(const Tensor& a, const Tensor& b) { return call("Mul", {a, b})[0]; }

struct MultiHeadAttentionOptions {
  Tensor key;
  Tensor value;
  Tensor bias;
  Tensor key_padding_mask;
  Tensor attention_bias;
  Tensor past_key;
  Tensor past_value;
  Tensor cache_indirection;
  std::optional<float> scale;
  bool unidirectional = false;
  float mask_filter_value = -10000.0F;
  std::vector<std::int64_t> past_sequence_length;
};

inline Tensor multi_head_attention(const Tensor& query, std::int64_t num_heads,
                                   const MultiHeadAttentionOptions& options = {}) {
  Attributes attributes{{"num_heads", num_heads}};
  if (options.scale) attributes.emplace("scale", double{*options.scale});
  attributes.emplace("unidirectional", std::int64_t{options.unidirectional});
  attributes.emplace("mask_filter_value", double{options.mask_filter_value});
  if (!options.past_sequence_length.empty())
    attributes.emplace("past_sequence_length", options.past_sequence_length);
  return call("MultiHeadAttention",
              {query, options.key, options.value, options.bias, options.key_padding_mask,
               options.attention_bias, options.past_key, options.past_value, Tensor(),
               options.cache_indirection},
              attributes)[0];
}

inline Tensor neg(const Tensor& x) { return call("Neg", {x})[0]; }

struct NonZeroOptions {
  std::optional<std::int64_t> count;
};

inline Tensor non_zero(const Tensor& x, const NonZeroOptions& options = {}) {
  Attributes attributes{};
  if (options.count) attributes.emplace("count", *options.count);
  return call("NonZero", {x, Tensor()}, attributes)[0];
}

inline Tensor logical_not(const Tensor& x) { return call("Not", {x})[0]; }

inline Tensor logical_or(const Tensor& a, const Tensor& b) { return call("Or", {a, b})[0]; }

inline Tensor prelu(const Tensor& x, const Tensor& slope) { return call("PRelu", {x, slope})[0]; }

inline Tensor pow(const Tensor& x, const Tensor& y) { return call("Pow", {x, y})[0]; }

struct QuickGeluOptions {
  float alpha = 1.702F;
};

inline Tensor quick_gelu(const Tensor& x, const QuickGeluOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("alpha", double{options.alpha});
  return call("QuickGelu", {x}, attributes)[0];
}

inline Tensor reciprocal(const Tensor& x) { return call("Reciprocal", {x})[0]; }

inline Tensor relu(const Tensor& x) { return call("Relu", {x})[0]; }

struct RotaryEmbeddingOptions {
  Tensor position_ids;
  bool interleaved = false;
  std::int64_t num_heads = 0;
  std::int64_t rotary_embedding_dim = 0;
};

inline Tensor rotary_embedding(const Tensor& x, const Tensor& cos_cache, const Tensor& sin_cache,
                               const RotaryEmbeddingOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("interleaved", std::int64_t{options.interleaved});
  attributes.emplace("num_heads", options.num_heads);
  attributes.emplace("rotary_embedding_dim", options.rotary_embedding_dim);
  return call("RotaryEmbedding", {x, cos_cache, sin_cache, options.position_ids}, attributes)[0];
}

inline Tensor round(const Tensor& x) { return call("Round", {x})[0]; }

struct ScatterOptions {
  std::int64_t axis = 0;
};

inline Tensor scatter(const Tensor& data, const Tensor& indices, const Tensor& updates,
                      const ScatterOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("axis", options.axis);
  return call("Scatter", {data, indices, updates}, attributes)[0];
}

struct ScatterElementsOptions {
  std::int64_t axis = 0;
  std::string reduction = "none";
};

inline Tensor scatter_elements(const Tensor& data, const Tensor& indices, const Tensor& updates,
                               const ScatterElementsOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("axis", options.axis);
  attributes.emplace("reduction", options.reduction);
  return call("ScatterElements", {data, indices, updates}, attributes)[0];
}

struct ScatterNDOptions {
  std::string reduction = "none";
};

inline Tensor scatter_nd(const Tensor& data, const Tensor& indices, const Tensor& updates,
                         const ScatterNDOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("reduction", options.reduction);
  return call("ScatterND", {data, indices, updates}, attributes)[0];
}

inline Tensor sigmoid(const Tensor& x) { return call("Sigmoid", {x})[0]; }

inline Tensor sign(const Tensor& input) { return call("Sign", {input})[0]; }

struct SimplifiedLayerNormalizationOptions {
  std::int64_t axis = -1;
  float epsilon = 1e-05F;
  std::int64_t stash_type = 1;
};

inline Tensor simplified_layer_normalization(
    const Tensor& x, const Tensor& scale, const SimplifiedLayerNormalizationOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("axis", options.axis);
  attributes.emplace("epsilon", double{options.epsilon});
  attributes.emplace("stash_type", options.stash_type);
  return call("SimplifiedLayerNormalization", {x, scale}, attributes)[0];
}

inline Tensor sin(const Tensor& input) { return call("Sin", {input})[0]; }

inline Tensor sinh(const Tensor& input) { return call("Sinh", {input})[0]; }

inline Tensor element_count(const Tensor& data) { return call("Size", {data})[0]; }

struct SkipSimplifiedLayerNormalizationOptions {
  Tensor bias;
  float epsilon = 1e-12F;
};

inline Tensor skip_simplified_layer_normalization(
    const Tensor& input, const Tensor& skip, const Tensor& gamma,
    const SkipSimplifiedLayerNormalizationOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("epsilon", double{options.epsilon});
  return call("SkipSimplifiedLayerNormalization", {input, skip, gamma, options.bias},
              attributes)[0];
}

inline Tensor softplus(const Tensor& x) { return call("Softplus", {x})[0]; }

inline Tensor softsign(const Tensor& input) { return call("Softsign", {input})[0]; }

inline Tensor sqrt(const Tensor& x) { return call("Sqrt", {x})[0]; }

inline Tensor sub(const Tensor& a, const Tensor& b) { return call("Sub", {a, b})[0]; }

inline Tensor sum(const std::vector<Tensor>& inputs) { return call("Sum", inputs)[0]; }

inline Tensor tan(const Tensor& input) { return call("Tan", {input})[0]; }

inline Tensor tanh(const Tensor& input) { return call("Tanh", {input})[0]; }

struct TensorScatterOptions {
  Tensor write_indices;
  std::int64_t axis = -2;
  std::string mode = "linear";
};

inline Tensor tensor_scatter(const Tensor& past_cache, const Tensor& update,
                             const TensorScatterOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("axis", options.axis);
  attributes.emplace("mode", options.mode);
  return call("TensorScatter", {past_cache, update, options.write_indices}, attributes)[0];
}

struct TopKOptions {
  std::int64_t axis = -1;
  bool largest = true;
  bool sorted = true;
};

inline std::vector<Tensor> top_k(const Tensor& x, std::int64_t k, const TopKOptions& options = {}) {
  Attributes attributes{{"k", k}};
  attributes.emplace("axis", options.axis);
  attributes.emplace("largest", std::int64_t{options.largest});
  attributes.emplace("sorted", std::int64_t{options.sorted});
  return call("TopK", {x, Tensor()}, attributes);
}

struct TriluOptions {
  Tensor k;
  bool upper = true;
};

inline Tensor trilu(const Tensor& input, const TriluOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("upper", std::int64_t{options.upper});
  return call("Trilu", {input, options.k}, attributes)[0];
}

inline Tensor where(const Tensor& condition, const Tensor& x, const Tensor& y) {
  return call("Where", {condition, x, y})[0];
}

inline Tensor logical_xor(const Tensor& a, const Tensor& b) { return call("Xor", {a, b})[0]; }

struct MicrosoftAttentionOptions {
  Tensor bias;
  Tensor mask_index;
  Tensor past;
  Tensor attention_bias;
  std::optional<float> scale;
  bool unidirectional = false;
  float mask_filter_value = -10000.0F;
  std::vector<std::int64_t> past_sequence_length;
  std::vector<std::int64_t> qkv_hidden_sizes;
  bool past_present_share_buffer = false;
  bool do_rotary = false;
  std::optional<std::int64_t> rotary_embedding_dim;
};

inline Tensor microsoft_attention(const Tensor& input, const Tensor& weights,
                                  std::int64_t num_heads,
                                  const MicrosoftAttentionOptions& options = {}) {
  Attributes attributes{{"num_heads", num_heads}};
  if (options.scale) attributes.emplace("scale", double{*options.scale});
  attributes.emplace("unidirectional", std::int64_t{options.unidirectional});
  attributes.emplace("mask_filter_value", double{options.mask_filter_value});
  if (!options.past_sequence_length.empty())
    attributes.emplace("past_sequence_length", options.past_sequence_length);
  if (!options.qkv_hidden_sizes.empty())
    attributes.emplace("qkv_hidden_sizes", options.qkv_hidden_sizes);
  attributes.emplace("past_present_share_buffer", std::int64_t{options.past_present_share_buffer});
  attributes.emplace("do_rotary", std::int64_t{options.do_rotary});
  if (options.rotary_embedding_dim)
    attributes.emplace("rotary_embedding_dim", *options.rotary_embedding_dim);
  return call("com.microsoft.Attention",
              {input, weights, options.bias, options.mask_index, options.past,
               options.attention_bias, Tensor()},
              attributes)[0];
}

struct MicrosoftRotaryEmbeddingOptions {
  bool interleaved = false;
  std::int64_t num_heads = 0;
  std::int64_t rotary_embedding_dim = 0;
  std::optional<bool> is_packed_batching;
  std::optional<float> scale;
};

inline Tensor microsoft_rotary_embedding(const Tensor& input, const Tensor& position_ids,
                                         const Tensor& cos_cache, const Tensor& sin_cache,
                                         const MicrosoftRotaryEmbeddingOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("interleaved", std::int64_t{options.interleaved});
  attributes.emplace("num_heads", options.num_heads);
  attributes.emplace("rotary_embedding_dim", options.rotary_embedding_dim);
  if (options.is_packed_batching)
    attributes.emplace("is_packed_batching", std::int64_t{*options.is_packed_batching});
  if (options.scale) attributes.emplace("scale", double{*options.scale});
  return call("com.microsoft.RotaryEmbedding", {input, position_ids, cos_cache, sin_cache},
              attributes)[0];
}

}  // namespace wgk
