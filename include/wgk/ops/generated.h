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

struct AffineGridOptions {
  bool align_corners = false;
};

inline Tensor affine_grid(const Tensor& theta, const std::vector<std::int64_t>& size,
                          const AffineGridOptions& options = {}) {
  Attributes attributes{{"size", size}};
  attributes.emplace("align_corners", std::int64_t{options.align_corners});
  return call("AffineGrid", {theta, Tensor()}, attributes)[0];
}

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

struct AveragePoolOptions {
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> pads;
  std::vector<std::int64_t> dilations;
  std::string auto_pad = "NOTSET";
  bool ceil_mode = false;
  bool count_include_pad = false;
};

inline Tensor average_pool(const Tensor& x, const std::vector<std::int64_t>& kernel_shape,
                           const AveragePoolOptions& options = {}) {
  Attributes attributes{{"kernel_shape", kernel_shape}};
  if (!options.strides.empty()) attributes.emplace("strides", options.strides);
  if (!options.pads.empty()) attributes.emplace("pads", options.pads);
  if (!options.dilations.empty()) attributes.emplace("dilations", options.dilations);
  attributes.emplace("auto_pad", options.auto_pad);
  attributes.emplace("ceil_mode", std::int64_t{options.ceil_mode});
  attributes.emplace("count_include_pad", std::int64_t{options.count_include_pad});
  return call("AveragePool", {x}, attributes)[0];
}

struct BatchNormalizationOptions {
  float epsilon = 1e-05F;
  float momentum = 0.9F;
  bool training_mode = false;
  bool spatial = true;
};

inline Tensor batch_normalization(const Tensor& x, const Tensor& scale, const Tensor& b,
                                  const Tensor& input_mean, const Tensor& input_var,
                                  const BatchNormalizationOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("epsilon", double{options.epsilon});
  attributes.emplace("momentum", double{options.momentum});
  attributes.emplace("training_mode", std::int64_t{options.training_mode});
  attributes.emplace("spatial", std::int64_t{options.spatial});
  return call("BatchNormalization", {x, scale, b, input_mean, input_var}, attributes)[0];
}

struct BernoulliOptions {
  Tensor stream;
  std::optional<DType> dtype;
  std::optional<float> seed;
};

inline Tensor bernoulli(const Tensor& input, const BernoulliOptions& options = {}) {
  Attributes attributes{};
  if (options.dtype) attributes.emplace("dtype", std::string(name_of(*options.dtype)));
  if (options.seed) attributes.emplace("seed", double{*options.seed});
  return call("Bernoulli", {input, options.stream}, attributes)[0];
}

inline Tensor bias_add(const Tensor& x, const Tensor& bias, const Tensor& skip) {
  return call("BiasAdd", {x, bias, skip})[0];
}

inline Tensor bias_gelu(const Tensor& a, const Tensor& b) { return call("BiasGelu", {a, b})[0]; }

struct BiasSoftmaxOptions {
  std::int64_t axis = 1;
};

inline Tensor bias_softmax(const Tensor& data, const Tensor& bias, bool is_inner_broadcast,
                           const BiasSoftmaxOptions& options = {}) {
  Attributes attributes{{"is_inner_broadcast", std::int64_t{is_inner_broadcast}}};
  attributes.emplace("axis", options.axis);
  return call("BiasSoftmax", {data, bias}, attributes)[0];
}

inline Tensor bias_split_gelu(const Tensor& x, const Tensor& bias) {
  return call("BiasSplitGelu", {x, bias})[0];
}

inline Tensor bit_cast(const Tensor& input, DType to) {
  return call("BitCast", {input}, {{"to", std::string(name_of(to))}})[0];
}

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

struct BlackmanWindowOptions {
  bool periodic = true;
  DType output_datatype = DType::float32;
};

inline Tensor blackman_window(const Device& device, std::int64_t size,
                              const BlackmanWindowOptions& options = {}) {
  Attributes attributes{{"size", size}};
  attributes.emplace("periodic", std::int64_t{options.periodic});
  attributes.emplace("output_datatype", std::string(name_of(options.output_datatype)));
  return device.call("BlackmanWindow", {Tensor()}, attributes)[0];
}

struct CausalConvWithStateOptions {
  Tensor bias;
  Tensor past_state;
  std::string activation = "none";
  std::int64_t dilation = 1;
};

inline std::vector<Tensor> causal_conv_with_state(const Tensor& input, const Tensor& weight,
                                                  const CausalConvWithStateOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("activation", options.activation);
  attributes.emplace("dilation", options.dilation);
  return call("CausalConvWithState", {input, weight, options.bias, options.past_state}, attributes);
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

struct Col2ImOptions {
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> pads;
  std::vector<std::int64_t> dilations;
};

inline Tensor col2im(const Tensor& input, const std::vector<std::int64_t>& image_shape,
                     const std::vector<std::int64_t>& block_shape,
                     const Col2ImOptions& options = {}) {
  Attributes attributes{{"image_shape", image_shape}, {"block_shape", block_shape}};
  if (!options.strides.empty()) attributes.emplace("strides", options.strides);
  if (!options.pads.empty()) attributes.emplace("pads", options.pads);
  if (!options.dilations.empty()) attributes.emplace("dilations", options.dilations);
  return call("Col2Im", {input, Tensor(), Tensor()}, attributes)[0];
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

struct ConvOptions {
  Tensor b;
  std::vector<std::int64_t> kernel_shape;
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> pads;
  std::vector<std::int64_t> dilations;
  std::string auto_pad = "NOTSET";
  std::int64_t group = 1;
};

inline Tensor conv(const Tensor& x, const Tensor& w, const ConvOptions& options = {}) {
  Attributes attributes{};
  if (!options.kernel_shape.empty()) attributes.emplace("kernel_shape", options.kernel_shape);
  if (!options.strides.empty()) attributes.emplace("strides", options.strides);
  if (!options.pads.empty()) attributes.emplace("pads", options.pads);
  if (!options.dilations.empty()) attributes.emplace("dilations", options.dilations);
  attributes.emplace("auto_pad", options.auto_pad);
  attributes.emplace("group", options.group);
  return call("Conv", {x, w, options.b}, attributes)[0];
}

struct ConvIntegerOptions {
  Tensor x_zero_point;
  Tensor w_zero_point;
  std::vector<std::int64_t> kernel_shape;
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> pads;
  std::vector<std::int64_t> dilations;
  std::string auto_pad = "NOTSET";
  std::int64_t group = 1;
};

inline Tensor conv_integer(const Tensor& x, const Tensor& w,
                           const ConvIntegerOptions& options = {}) {
  Attributes attributes{};
  if (!options.kernel_shape.empty()) attributes.emplace("kernel_shape", options.kernel_shape);
  if (!options.strides.empty()) attributes.emplace("strides", options.strides);
  if (!options.pads.empty()) attributes.emplace("pads", options.pads);
  if (!options.dilations.empty()) attributes.emplace("dilations", options.dilations);
  attributes.emplace("auto_pad", options.auto_pad);
  attributes.emplace("group", options.group);
  return call("ConvInteger", {x, w, options.x_zero_point, options.w_zero_point}, attributes)[0];
}

struct ConvTransposeOptions {
  Tensor b;
  std::vector<std::int64_t> kernel_shape;
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> pads;
  std::vector<std::int64_t> dilations;
  std::string auto_pad = "NOTSET";
  std::int64_t group = 1;
  std::vector<std::int64_t> output_padding;
  std::vector<std::int64_t> output_shape;
};

inline Tensor conv_transpose(const Tensor& x, const Tensor& w,
                             const ConvTransposeOptions& options = {}) {
  Attributes attributes{};
  if (!options.kernel_shape.empty()) attributes.emplace("kernel_shape", options.kernel_shape);
  if (!options.strides.empty()) attributes.emplace("strides", options.strides);
  if (!options.pads.empty()) attributes.emplace("pads", options.pads);
  if (!options.dilations.empty()) attributes.emplace("dilations", options.dilations);
  attributes.emplace("auto_pad", options.auto_pad);
  attributes.emplace("group", options.group);
  if (!options.output_padding.empty()) attributes.emplace("output_padding", options.output_padding);
  if (!options.output_shape.empty()) attributes.emplace("output_shape", options.output_shape);
  return call("ConvTranspose", {x, w, options.b}, attributes)[0];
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

struct DFTOptions {
  std::optional<std::int64_t> dft_length;
  std::optional<std::int64_t> axis;
  bool inverse = false;
  bool onesided = false;
};

inline Tensor dft(const Tensor& input, const DFTOptions& options = {}) {
  Attributes attributes{};
  if (options.dft_length) attributes.emplace("dft_length", *options.dft_length);
  if (options.axis) attributes.emplace("axis", *options.axis);
  attributes.emplace("inverse", std::int64_t{options.inverse});
  attributes.emplace("onesided", std::int64_t{options.onesided});
  return call("DFT", {input, Tensor(), Tensor()}, attributes)[0];
}

struct DecoderMaskedMultiHeadAttentionOptions {
  Tensor key;
  Tensor value;
  Tensor mask_index;
  Tensor attention_bias;
  Tensor past_key;
  Tensor past_value;
  Tensor cache_indirection;
  Tensor bias;
  std::optional<float> scale;
  float mask_filter_value = -10000.0F;
  std::vector<std::int64_t> past_sequence_length;
  bool past_present_share_buffer = false;
  bool output_qk = false;
  std::vector<std::int64_t> beam_width;
};

inline Tensor decoder_masked_multi_head_attention(
    const Tensor& query, std::int64_t num_heads,
    const DecoderMaskedMultiHeadAttentionOptions& options = {}) {
  Attributes attributes{{"num_heads", num_heads}};
  if (options.scale) attributes.emplace("scale", double{*options.scale});
  attributes.emplace("mask_filter_value", double{options.mask_filter_value});
  if (!options.past_sequence_length.empty())
    attributes.emplace("past_sequence_length", options.past_sequence_length);
  attributes.emplace("past_present_share_buffer", std::int64_t{options.past_present_share_buffer});
  attributes.emplace("output_qk", std::int64_t{options.output_qk});
  if (!options.beam_width.empty()) attributes.emplace("beam_width", options.beam_width);
  return call("DecoderMaskedMultiHeadAttention",
              {query, options.key, options.value, options.mask_index, options.attention_bias,
               options.past_key, options.past_value, Tensor(), Tensor(), options.cache_indirection,
               options.bias},
              attributes)[0];
}

struct DeformConvOptions {
  Tensor b;
  Tensor mask;
  std::vector<std::int64_t> kernel_shape;
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> pads;
  std::vector<std::int64_t> dilations;
  std::int64_t group = 1;
  std::int64_t offset_group = 1;
};

inline Tensor deform_conv(const Tensor& x, const Tensor& w, const Tensor& offset,
                          const DeformConvOptions& options = {}) {
  Attributes attributes{};
  if (!options.kernel_shape.empty()) attributes.emplace("kernel_shape", options.kernel_shape);
  if (!options.strides.empty()) attributes.emplace("strides", options.strides);
  if (!options.pads.empty()) attributes.emplace("pads", options.pads);
  if (!options.dilations.empty()) attributes.emplace("dilations", options.dilations);
  attributes.emplace("group", options.group);
  attributes.emplace("offset_group", options.offset_group);
  return call("DeformConv", {x, w, offset, options.b, options.mask}, attributes)[0];
}

struct DepthToSpaceOptions {
  std::string mode = "DCR";
};

inline Tensor depth_to_space(const Tensor& input, std::int64_t blocksize,
                             const DepthToSpaceOptions& options = {}) {
  Attributes attributes{{"blocksize", blocksize}};
  attributes.emplace("mode", options.mode);
  return call("DepthToSpace", {input}, attributes)[0];
}

struct DequantizeLinearOptions {
  Tensor x_zero_point;
  std::int64_t axis = 1;
  std::int64_t block_size = 0;
  std::optional<DType> output_dtype;
};

inline Tensor dequantize_linear(const Tensor& x, const Tensor& x_scale,
                                const DequantizeLinearOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("axis", options.axis);
  attributes.emplace("block_size", options.block_size);
  if (options.output_dtype)
    attributes.emplace("output_dtype", std::string(name_of(*options.output_dtype)));
  return call("DequantizeLinear", {x, x_scale, options.x_zero_point}, attributes)[0];
}

inline Tensor div(const Tensor& a, const Tensor& b) { return call("Div", {a, b})[0]; }

struct DropoutOptions {
  Tensor stream;
  std::optional<TensorAttribute> ratio;
  std::optional<TensorAttribute> training_mode;
  std::optional<float> seed;
};

inline Tensor dropout(const Tensor& data, const DropoutOptions& options = {}) {
  Attributes attributes{};
  if (options.ratio) attributes.emplace("ratio", *options.ratio);
  if (options.training_mode) attributes.emplace("training_mode", *options.training_mode);
  if (options.seed) attributes.emplace("seed", double{*options.seed});
  return call("Dropout", {data, Tensor(), Tensor(), options.stream}, attributes)[0];
}

struct DynamicQuantizeLSTMOptions {
  Tensor b;
  Tensor sequence_lens;
  Tensor initial_h;
  Tensor initial_c;
  Tensor p;
  std::string direction = "forward";
  std::optional<std::int64_t> hidden_size;
  std::optional<float> clip;
  std::optional<std::string> activations;
  std::vector<double> activation_alpha;
  std::vector<double> activation_beta;
  std::optional<std::int64_t> num_outputs;
  bool input_forget = false;
};

inline std::vector<Tensor> dynamic_quantize_lstm(const Tensor& x, const Tensor& w, const Tensor& r,
                                                 const Tensor& w_scale, const Tensor& w_zero_point,
                                                 const Tensor& r_scale, const Tensor& r_zero_point,
                                                 const DynamicQuantizeLSTMOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("direction", options.direction);
  if (options.hidden_size) attributes.emplace("hidden_size", *options.hidden_size);
  if (options.clip) attributes.emplace("clip", double{*options.clip});
  if (options.activations) attributes.emplace("activations", *options.activations);
  if (!options.activation_alpha.empty())
    attributes.emplace("activation_alpha", options.activation_alpha);
  if (!options.activation_beta.empty())
    attributes.emplace("activation_beta", options.activation_beta);
  if (options.num_outputs) attributes.emplace("num_outputs", *options.num_outputs);
  attributes.emplace("input_forget", std::int64_t{options.input_forget});
  return call("DynamicQuantizeLSTM",
              {x, w, r, options.b, options.sequence_lens, options.initial_h, options.initial_c,
               options.p, w_scale, w_zero_point, r_scale, r_zero_point},
              attributes);
}

inline std::vector<Tensor> dynamic_quantize_linear(const Tensor& x) {
  return call("DynamicQuantizeLinear", {x});
}

struct DynamicQuantizeMatMulOptions {
  Tensor b_zero_point;
  Tensor bias;
};

inline Tensor dynamic_quantize_matmul(const Tensor& a, const Tensor& b, const Tensor& b_scale,
                                      const DynamicQuantizeMatMulOptions& options = {}) {
  return call("DynamicQuantizeMatMul", {a, b, b_scale, options.b_zero_point, options.bias})[0];
}

inline Tensor einsum(const std::vector<Tensor>& inputs, const std::string& equation) {
  return call("Einsum", inputs, {{"equation", equation}})[0];
}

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

struct EngramGateOptions {
  Tensor conv_norm_scale;
  float epsilon = 1e-05F;
};

inline Tensor engram_gate(const Tensor& key, const Tensor& query, const Tensor& value,
                          const Tensor& key_norm_scale, const Tensor& query_norm_scale,
                          const EngramGateOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("epsilon", double{options.epsilon});
  return call("EngramGate",
              {key, query, value, key_norm_scale, query_norm_scale, options.conv_norm_scale},
              attributes)[0];
}

inline Tensor equal(const Tensor& a, const Tensor& b) { return call("Equal", {a, b})[0]; }

inline Tensor erf(const Tensor& input) { return call("Erf", {input})[0]; }

inline Tensor exp(const Tensor& input) { return call("Exp", {input})[0]; }

inline Tensor expm1(const Tensor& input) { return call("Expm1", {input})[0]; }

struct EyeLikeOptions {
  std::optional<DType> dtype;
  std::int64_t k = 0;
};

inline Tensor eye_like(const Tensor& input, const EyeLikeOptions& options = {}) {
  Attributes attributes{};
  if (options.dtype) attributes.emplace("dtype", std::string(name_of(*options.dtype)));
  attributes.emplace("k", options.k);
  return call("EyeLike", {input}, attributes)[0];
}

struct FastGeluOptions {
  Tensor bias;
};

inline Tensor fast_gelu(const Tensor& x, const FastGeluOptions& options = {}) {
  return call("FastGelu", {x, options.bias})[0];
}

inline Tensor floor(const Tensor& x) { return call("Floor", {x})[0]; }

struct FusedConvOptions {
  Tensor b;
  Tensor z;
  std::vector<std::int64_t> kernel_shape;
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> pads;
  std::vector<std::int64_t> dilations;
  std::string auto_pad = "NOTSET";
  std::int64_t group = 1;
  std::optional<std::string> activation;
  std::vector<double> activation_params;
};

inline Tensor fused_conv(const Tensor& x, const Tensor& w, const FusedConvOptions& options = {}) {
  Attributes attributes{};
  if (!options.kernel_shape.empty()) attributes.emplace("kernel_shape", options.kernel_shape);
  if (!options.strides.empty()) attributes.emplace("strides", options.strides);
  if (!options.pads.empty()) attributes.emplace("pads", options.pads);
  if (!options.dilations.empty()) attributes.emplace("dilations", options.dilations);
  attributes.emplace("auto_pad", options.auto_pad);
  attributes.emplace("group", options.group);
  if (options.activation) attributes.emplace("activation", *options.activation);
  if (!options.activation_params.empty())
    attributes.emplace("activation_params", options.activation_params);
  return call("FusedConv", {x, w, options.b, options.z}, attributes)[0];
}

struct FusedGemmOptions {
  Tensor c;
  float alpha = 1.0F;
  float beta = 1.0F;
  bool trans_a = false;
  bool trans_b = false;
  std::optional<std::string> activation;
  std::optional<float> activation_alpha;
  std::optional<float> activation_beta;
  std::optional<float> activation_gamma;
};

inline Tensor fused_gemm(const Tensor& a, const Tensor& b, const FusedGemmOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("alpha", double{options.alpha});
  attributes.emplace("beta", double{options.beta});
  attributes.emplace("transA", std::int64_t{options.trans_a});
  attributes.emplace("transB", std::int64_t{options.trans_b});
  if (options.activation) attributes.emplace("activation", *options.activation);
  if (options.activation_alpha)
    attributes.emplace("activation_alpha", double{*options.activation_alpha});
  if (options.activation_beta)
    attributes.emplace("activation_beta", double{*options.activation_beta});
  if (options.activation_gamma)
    attributes.emplace("activation_gamma", double{*options.activation_gamma});
  return call("FusedGemm", {a, b, options.c}, attributes)[0];
}

struct GRUOptions {
  Tensor b;
  Tensor sequence_lens;
  Tensor initial_h;
  std::string direction = "forward";
  std::optional<std::int64_t> hidden_size;
  bool layout = false;
  std::optional<float> clip;
  std::optional<std::string> activations;
  std::vector<double> activation_alpha;
  std::vector<double> activation_beta;
  std::optional<std::int64_t> num_outputs;
  bool linear_before_reset = false;
};

inline std::vector<Tensor> gru(const Tensor& x, const Tensor& w, const Tensor& r,
                               const GRUOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("direction", options.direction);
  if (options.hidden_size) attributes.emplace("hidden_size", *options.hidden_size);
  attributes.emplace("layout", std::int64_t{options.layout});
  if (options.clip) attributes.emplace("clip", double{*options.clip});
  if (options.activations) attributes.emplace("activations", *options.activations);
  if (!options.activation_alpha.empty())
    attributes.emplace("activation_alpha", options.activation_alpha);
  if (!options.activation_beta.empty())
    attributes.emplace("activation_beta", options.activation_beta);
  if (options.num_outputs) attributes.emplace("num_outputs", *options.num_outputs);
  attributes.emplace("linear_before_reset", std::int64_t{options.linear_before_reset});
  return call("GRU", {x, w, r, options.b, options.sequence_lens, options.initial_h}, attributes);
}

inline Tensor gated_add(const Tensor& x, const Tensor& y, const Tensor& gate) {
  return call("GatedAdd", {x, y, gate})[0];
}

struct GatedDeltaNetOptions {
  Tensor key;
  Tensor value;
  Tensor cu_seqlens;
  Tensor decay;
  Tensor beta;
  Tensor initial_state;
  Tensor a_log;
  Tensor dt_bias;
  std::string gate_activation = "none";
  float gate_lower_bound = -5.0F;
  std::string beta_activation = "none";
  bool qk_l2_norm = false;
  std::int64_t state_update_capacity = 0;
  std::optional<std::int64_t> num_outputs;
  std::string update_rule = "gated_delta";
  float scale = 0.0F;
  std::optional<std::int64_t> chunk_size;
};

inline std::vector<Tensor> gated_delta_net(const Tensor& query,
                                           const GatedDeltaNetOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("gate_activation", options.gate_activation);
  attributes.emplace("gate_lower_bound", double{options.gate_lower_bound});
  attributes.emplace("beta_activation", options.beta_activation);
  attributes.emplace("qk_l2_norm", std::int64_t{options.qk_l2_norm});
  attributes.emplace("state_update_capacity", options.state_update_capacity);
  if (options.num_outputs) attributes.emplace("num_outputs", *options.num_outputs);
  attributes.emplace("update_rule", options.update_rule);
  attributes.emplace("scale", double{options.scale});
  if (options.chunk_size) attributes.emplace("chunk_size", *options.chunk_size);
  return call("GatedDeltaNet",
              {query, options.key, options.value, options.cu_seqlens, options.decay, options.beta,
               options.initial_state, options.a_log, options.dt_bias},
              attributes);
}

struct GatedRMSNormOptions {
  float epsilon = 1e-05F;
  std::string activation = "silu";
};

inline Tensor gated_rms_norm(const Tensor& x, const Tensor& scale, const Tensor& gate,
                             const GatedRMSNormOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("epsilon", double{options.epsilon});
  attributes.emplace("activation", options.activation);
  return call("GatedRMSNorm", {x, scale, gate}, attributes)[0];
}

struct GatedRelativePositionBiasOptions {
  Tensor token_offset;
};

inline Tensor gated_relative_position_bias(const Tensor& query_layer, const Tensor& query_bias,
                                           const Tensor& rel_pos, const Tensor& weight,
                                           const Tensor& bias, const Tensor& eco_a,
                                           std::int64_t num_heads,
                                           const GatedRelativePositionBiasOptions& options = {}) {
  return call("GatedRelativePositionBias",
              {query_layer, query_bias, rel_pos, weight, bias, eco_a, options.token_offset},
              {{"num_heads", num_heads}})[0];
}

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

struct GemmFastGeluOptions {
  Tensor bias;
};

inline Tensor gemm_fast_gelu(const Tensor& x, const Tensor& w,
                             const GemmFastGeluOptions& options = {}) {
  return call("GemmFastGelu", {x, w, options.bias})[0];
}

inline std::vector<Tensor> gemma_rotary_embedding(const Tensor& emb, const Tensor& q,
                                                  const Tensor& q_rot, const Tensor& k,
                                                  const Tensor& k_rot) {
  return call("GemmaRotaryEmbedding", {emb, q, q_rot, k, k_rot});
}

inline Tensor global_average_pool(const Tensor& x) { return call("GlobalAveragePool", {x})[0]; }

struct GlobalLpPoolOptions {
  std::int64_t p = 2;
};

inline Tensor global_lp_pool(const Tensor& x, const GlobalLpPoolOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("p", options.p);
  return call("GlobalLpPool", {x}, attributes)[0];
}

inline Tensor global_max_pool(const Tensor& x) { return call("GlobalMaxPool", {x})[0]; }

inline Tensor greater(const Tensor& a, const Tensor& b) { return call("Greater", {a, b})[0]; }

inline Tensor greater_or_equal(const Tensor& a, const Tensor& b) {
  return call("GreaterOrEqual", {a, b})[0];
}

struct GridSampleOptions {
  std::string mode = "linear";
  std::string padding_mode = "zeros";
  bool align_corners = false;
};

inline Tensor grid_sample(const Tensor& x, const Tensor& grid,
                          const GridSampleOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("mode", options.mode);
  attributes.emplace("padding_mode", options.padding_mode);
  attributes.emplace("align_corners", std::int64_t{options.align_corners});
  return call("GridSample", {x, grid}, attributes)[0];
}

struct GroupNormOptions {
  bool activation = false;
  bool channels_last = true;
  float epsilon = 1e-05F;
};

inline Tensor group_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta,
                         std::int64_t groups, const GroupNormOptions& options = {}) {
  Attributes attributes{{"groups", groups}};
  attributes.emplace("activation", std::int64_t{options.activation});
  attributes.emplace("channels_last", std::int64_t{options.channels_last});
  attributes.emplace("epsilon", double{options.epsilon});
  return call("GroupNorm", {x, gamma, beta}, attributes)[0];
}

struct GroupNormalizationOptions {
  float epsilon = 1e-05F;
  std::int64_t stash_type = 1;
};

inline Tensor group_normalization(const Tensor& x, const Tensor& scale, const Tensor& bias,
                                  std::int64_t num_groups,
                                  const GroupNormalizationOptions& options = {}) {
  Attributes attributes{{"num_groups", num_groups}};
  attributes.emplace("epsilon", double{options.epsilon});
  attributes.emplace("stash_type", options.stash_type);
  return call("GroupNormalization", {x, scale, bias}, attributes)[0];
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

struct HammingWindowOptions {
  std::optional<float> alpha;
  std::optional<float> beta;
  bool periodic = true;
  DType output_datatype = DType::float32;
};

inline Tensor hamming_window(const Device& device, std::int64_t size,
                             const HammingWindowOptions& options = {}) {
  Attributes attributes{{"size", size}};
  if (options.alpha) attributes.emplace("alpha", double{*options.alpha});
  if (options.beta) attributes.emplace("beta", double{*options.beta});
  attributes.emplace("periodic", std::int64_t{options.periodic});
  attributes.emplace("output_datatype", std::string(name_of(options.output_datatype)));
  return device.call("HammingWindow", {Tensor()}, attributes)[0];
}

struct HannWindowOptions {
  bool periodic = true;
  DType output_datatype = DType::float32;
};

inline Tensor hann_window(const Device& device, std::int64_t size,
                          const HannWindowOptions& options = {}) {
  Attributes attributes{{"size", size}};
  attributes.emplace("periodic", std::int64_t{options.periodic});
  attributes.emplace("output_datatype", std::string(name_of(options.output_datatype)));
  return device.call("HannWindow", {Tensor()}, attributes)[0];
}

inline Tensor hard_swish(const Tensor& x) { return call("HardSwish", {x})[0]; }

struct HardmaxOptions {
  std::optional<std::int64_t> axis;
};

inline Tensor hardmax(const Tensor& input, const HardmaxOptions& options = {}) {
  Attributes attributes{};
  if (options.axis) attributes.emplace("axis", *options.axis);
  return call("Hardmax", {input}, attributes)[0];
}

inline Tensor identity(const Tensor& input) { return call("Identity", {input})[0]; }

struct InstanceNormalizationOptions {
  float epsilon = 1e-05F;
};

inline Tensor instance_normalization(const Tensor& input, const Tensor& scale, const Tensor& b,
                                     const InstanceNormalizationOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("epsilon", double{options.epsilon});
  return call("InstanceNormalization", {input, scale, b}, attributes)[0];
}

inline Tensor is_nan(const Tensor& x) { return call("IsNaN", {x})[0]; }

struct LRNOptions {
  float alpha = 1e-04F;
  float beta = 0.75F;
  float bias = 1.0F;
};

inline Tensor lrn(const Tensor& x, std::int64_t size, const LRNOptions& options = {}) {
  Attributes attributes{{"size", size}};
  attributes.emplace("alpha", double{options.alpha});
  attributes.emplace("beta", double{options.beta});
  attributes.emplace("bias", double{options.bias});
  return call("LRN", {x}, attributes)[0];
}

struct LSTMOptions {
  Tensor b;
  Tensor sequence_lens;
  Tensor initial_h;
  Tensor initial_c;
  Tensor p;
  std::string direction = "forward";
  std::optional<std::int64_t> hidden_size;
  bool layout = false;
  std::optional<float> clip;
  std::optional<std::string> activations;
  std::vector<double> activation_alpha;
  std::vector<double> activation_beta;
  std::optional<std::int64_t> num_outputs;
  bool input_forget = false;
};

inline std::vector<Tensor> lstm(const Tensor& x, const Tensor& w, const Tensor& r,
                                const LSTMOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("direction", options.direction);
  if (options.hidden_size) attributes.emplace("hidden_size", *options.hidden_size);
  attributes.emplace("layout", std::int64_t{options.layout});
  if (options.clip) attributes.emplace("clip", double{*options.clip});
  if (options.activations) attributes.emplace("activations", *options.activations);
  if (!options.activation_alpha.empty())
    attributes.emplace("activation_alpha", options.activation_alpha);
  if (!options.activation_beta.empty())
    attributes.emplace("activation_beta", options.activation_beta);
  if (options.num_outputs) attributes.emplace("num_outputs", *options.num_outputs);
  attributes.emplace("input_forget", std::int64_t{options.input_forget});
  return call(
      "LSTM",
      {x, w, r, options.b, options.sequence_lens, options.initial_h, options.initial_c, options.p},
      attributes);
}

inline Tensor less(const Tensor& a, const Tensor& b) { return call("Less", {a, b})[0]; }

inline Tensor less_or_equal(const Tensor& a, const Tensor& b) {
  return call("LessOrEqual", {a, b})[0];
}

struct LinearAttentionOptions {
  Tensor past_state;
  Tensor decay;
  Tensor beta;
  std::int64_t v_num_heads = 0;
  std::string update_rule = "gated_delta";
  float scale = 0.0F;
  std::optional<std::int64_t> chunk_size;
  std::optional<std::int64_t> num_outputs;
};

inline std::vector<Tensor> linear_attention(const Tensor& query, const Tensor& key,
                                            const Tensor& value, std::int64_t q_num_heads,
                                            std::int64_t kv_num_heads,
                                            const LinearAttentionOptions& options = {}) {
  Attributes attributes{{"q_num_heads", q_num_heads}, {"kv_num_heads", kv_num_heads}};
  attributes.emplace("v_num_heads", options.v_num_heads);
  attributes.emplace("update_rule", options.update_rule);
  attributes.emplace("scale", double{options.scale});
  if (options.chunk_size) attributes.emplace("chunk_size", *options.chunk_size);
  if (options.num_outputs) attributes.emplace("num_outputs", *options.num_outputs);
  return call("LinearAttention",
              {query, key, value, options.past_state, options.decay, options.beta}, attributes);
}

struct LinearAttentionGateOptions {
  Tensor b;
};

inline Tensor linear_attention_gate(const Tensor& a, const Tensor& dt_bias,
                                    const Tensor& decay_scale,
                                    const LinearAttentionGateOptions& options = {}) {
  return call("LinearAttentionGate", {a, dt_bias, decay_scale, options.b})[0];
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

struct LpNormalizationOptions {
  std::int64_t axis = -1;
  std::int64_t p = 2;
};

inline Tensor lp_normalization(const Tensor& input, const LpNormalizationOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("axis", options.axis);
  attributes.emplace("p", options.p);
  return call("LpNormalization", {input}, attributes)[0];
}

struct LpPoolOptions {
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> pads;
  std::vector<std::int64_t> dilations;
  std::string auto_pad = "NOTSET";
  bool ceil_mode = false;
  std::int64_t p = 2;
};

inline Tensor lp_pool(const Tensor& x, const std::vector<std::int64_t>& kernel_shape,
                      const LpPoolOptions& options = {}) {
  Attributes attributes{{"kernel_shape", kernel_shape}};
  if (!options.strides.empty()) attributes.emplace("strides", options.strides);
  if (!options.pads.empty()) attributes.emplace("pads", options.pads);
  if (!options.dilations.empty()) attributes.emplace("dilations", options.dilations);
  attributes.emplace("auto_pad", options.auto_pad);
  attributes.emplace("ceil_mode", std::int64_t{options.ceil_mode});
  attributes.emplace("p", options.p);
  return call("LpPool", {x}, attributes)[0];
}

struct MRotaryEmbeddingOptions {
  bool mrope_layout = false;
  bool interleaved = false;
  std::int64_t num_heads = 0;
  std::int64_t rotary_embedding_dim = 0;
  float scale = 1.0F;
  bool is_packed_batching = false;
};

inline Tensor m_rotary_embedding(const Tensor& input, const Tensor& position_ids,
                                 const Tensor& cos_cache, const Tensor& sin_cache,
                                 const std::vector<std::int64_t>& mrope_section,
                                 const MRotaryEmbeddingOptions& options = {}) {
  Attributes attributes{{"mrope_section", mrope_section}};
  attributes.emplace("mrope_layout", std::int64_t{options.mrope_layout});
  attributes.emplace("interleaved", std::int64_t{options.interleaved});
  attributes.emplace("num_heads", options.num_heads);
  attributes.emplace("rotary_embedding_dim", options.rotary_embedding_dim);
  attributes.emplace("scale", double{options.scale});
  attributes.emplace("is_packed_batching", std::int64_t{options.is_packed_batching});
  return call("MRotaryEmbedding", {input, position_ids, cos_cache, sin_cache}, attributes)[0];
}

inline Tensor matmul(const Tensor& a, const Tensor& b) { return call("MatMul", {a, b})[0]; }

struct MatMulBnb4Options {
  bool trans_b = true;
  std::optional<bool> training_mode;
};

inline Tensor matmul_bnb4(const Tensor& a, const Tensor& b, const Tensor& absmax, std::int64_t k,
                          std::int64_t n, std::int64_t block_size, std::int64_t quant_type,
                          const MatMulBnb4Options& options = {}) {
  Attributes attributes{{"K", k}, {"N", n}, {"block_size", block_size}, {"quant_type", quant_type}};
  attributes.emplace("transB", std::int64_t{options.trans_b});
  if (options.training_mode)
    attributes.emplace("training_mode", std::int64_t{*options.training_mode});
  return call("MatMulBnb4", {a, b, absmax}, attributes)[0];
}

struct MatMulIntegerOptions {
  Tensor a_zero_point;
  Tensor b_zero_point;
};

inline Tensor matmul_integer(const Tensor& a, const Tensor& b,
                             const MatMulIntegerOptions& options = {}) {
  return call("MatMulInteger", {a, b, options.a_zero_point, options.b_zero_point})[0];
}

struct MatMulIntegerToFloatOptions {
  Tensor a_zero_point;
  Tensor b_zero_point;
  Tensor bias;
};

inline Tensor matmul_integer_to_float(const Tensor& a, const Tensor& b, const Tensor& a_scale,
                                      const Tensor& b_scale,
                                      const MatMulIntegerToFloatOptions& options = {}) {
  return call("MatMulIntegerToFloat", {a, b, a_scale, b_scale, options.a_zero_point,
                                       options.b_zero_point, options.bias})[0];
}

struct MatMulNBitsMlpOptions {
  Tensor skip;
  Tensor norm_scale;
  Tensor gate_bias;
  Tensor up_bias;
  std::int64_t bits = 4;
  float epsilon = 1e-05F;
  std::optional<std::int64_t> accuracy_level;
};

inline Tensor matmul_nbits_mlp(const Tensor& a, const Tensor& gate_b, const Tensor& gate_scales,
                               const Tensor& up_b, const Tensor& up_scales, std::int64_t k,
                               std::int64_t n, const std::string& activation,
                               std::int64_t block_size, const MatMulNBitsMlpOptions& options = {}) {
  Attributes attributes{{"K", k}, {"N", n}, {"activation", activation}, {"block_size", block_size}};
  attributes.emplace("bits", options.bits);
  attributes.emplace("epsilon", double{options.epsilon});
  if (options.accuracy_level) attributes.emplace("accuracy_level", *options.accuracy_level);
  return call("MatMulNBitsMlp",
              {a, options.skip, options.norm_scale, gate_b, gate_scales, options.gate_bias, up_b,
               up_scales, options.up_bias},
              attributes)[0];
}

struct MatMulNBitsQkvOptions {
  Tensor skip;
  Tensor q_bias;
  Tensor k_bias;
  Tensor v_bias;
  std::int64_t bits = 4;
  float epsilon = 1e-06F;
  std::optional<std::int64_t> accuracy_level;
  std::int64_t num_outputs = 3;
};

inline std::vector<Tensor> matmul_nbits_qkv(const Tensor& a, const Tensor& norm_scale,
                                            const Tensor& q_b, const Tensor& q_scales,
                                            const Tensor& k_b, const Tensor& k_scales,
                                            const Tensor& v_b, const Tensor& v_scales,
                                            std::int64_t k, std::int64_t nq, std::int64_t nkv,
                                            std::int64_t block_size,
                                            const MatMulNBitsQkvOptions& options = {}) {
  Attributes attributes{{"K", k}, {"Nq", nq}, {"Nkv", nkv}, {"block_size", block_size}};
  attributes.emplace("bits", options.bits);
  attributes.emplace("epsilon", double{options.epsilon});
  if (options.accuracy_level) attributes.emplace("accuracy_level", *options.accuracy_level);
  attributes.emplace("num_outputs", options.num_outputs);
  return call("MatMulNBitsQkv",
              {a, options.skip, norm_scale, q_b, q_scales, options.q_bias, k_b, k_scales,
               options.k_bias, v_b, v_scales, options.v_bias},
              attributes);
}

inline Tensor maximum(const std::vector<Tensor>& inputs) { return call("Max", inputs)[0]; }

struct MaxPoolOptions {
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> pads;
  std::vector<std::int64_t> dilations;
  std::string auto_pad = "NOTSET";
  bool ceil_mode = false;
  bool storage_order = false;
};

inline Tensor max_pool(const Tensor& x, const std::vector<std::int64_t>& kernel_shape,
                       const MaxPoolOptions& options = {}) {
  Attributes attributes{{"kernel_shape", kernel_shape}};
  if (!options.strides.empty()) attributes.emplace("strides", options.strides);
  if (!options.pads.empty()) attributes.emplace("pads", options.pads);
  if (!options.dilations.empty()) attributes.emplace("dilations", options.dilations);
  attributes.emplace("auto_pad", options.auto_pad);
  attributes.emplace("ceil_mode", std::int64_t{options.ceil_mode});
  attributes.emplace("storage_order", std::int64_t{options.storage_order});
  return call("MaxPool", {x}, attributes)[0];
}

struct MaxUnpoolOptions {
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> pads;
  std::vector<std::int64_t> output_shape;
};

inline Tensor max_unpool(const Tensor& x, const Tensor& i,
                         const std::vector<std::int64_t>& kernel_shape,
                         const MaxUnpoolOptions& options = {}) {
  Attributes attributes{{"kernel_shape", kernel_shape}};
  if (!options.strides.empty()) attributes.emplace("strides", options.strides);
  if (!options.pads.empty()) attributes.emplace("pads", options.pads);
  if (!options.output_shape.empty()) attributes.emplace("output_shape", options.output_shape);
  return call("MaxUnpool", {x, i, Tensor()}, attributes)[0];
}

inline Tensor mean(const std::vector<Tensor>& inputs) { return call("Mean", inputs)[0]; }

struct MeanVarianceNormalizationOptions {
  std::vector<std::int64_t> axes = {0, 2, 3};
  float epsilon = 1e-09F;
};

inline Tensor mean_variance_normalization(const Tensor& x,
                                          const MeanVarianceNormalizationOptions& options = {}) {
  Attributes attributes{};
  if (!options.axes.empty()) attributes.emplace("axes", options.axes);
  attributes.emplace("epsilon", double{options.epsilon});
  return call("MeanVarianceNormalization", {x}, attributes)[0];
}

struct MelWeightMatrixOptions {
  DType output_datatype = DType::float32;
};

inline Tensor mel_weight_matrix(const Device& device, std::int64_t num_mel_bins,
                                std::int64_t dft_length, std::int64_t sample_rate,
                                const TensorAttribute& lower_edge_hertz,
                                const TensorAttribute& upper_edge_hertz,
                                const MelWeightMatrixOptions& options = {}) {
  Attributes attributes{{"num_mel_bins", num_mel_bins},
                        {"dft_length", dft_length},
                        {"sample_rate", sample_rate},
                        {"lower_edge_hertz", lower_edge_hertz},
                        {"upper_edge_hertz", upper_edge_hertz}};
  attributes.emplace("output_datatype", std::string(name_of(options.output_datatype)));
  return device.call("MelWeightMatrix", {Tensor(), Tensor(), Tensor(), Tensor(), Tensor()},
                     attributes)[0];
}

inline Tensor minimum(const std::vector<Tensor>& inputs) { return call("Min", inputs)[0]; }

inline Tensor mish(const Tensor& x) { return call("Mish", {x})[0]; }

struct MoEOptions {
  Tensor fc1_experts_bias;
  Tensor fc2_experts_bias;
  Tensor fc3_experts_weights;
  Tensor fc3_experts_bias;
  std::int64_t k = 1;
  bool normalize_routing_weights = false;
  std::string activation_type = "relu";
  float activation_alpha = 1.0F;
  float activation_beta = 0.0F;
  std::int64_t swiglu_fusion = 0;
  std::optional<float> swiglu_limit;
  bool swiglu_limit_after_activation = false;
  bool use_sparse_mixer = false;
};

inline Tensor moe(const Tensor& input, const Tensor& router_probs,
                  const Tensor& fc1_experts_weights, const Tensor& fc2_experts_weights,
                  const MoEOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("k", options.k);
  attributes.emplace("normalize_routing_weights", std::int64_t{options.normalize_routing_weights});
  attributes.emplace("activation_type", options.activation_type);
  attributes.emplace("activation_alpha", double{options.activation_alpha});
  attributes.emplace("activation_beta", double{options.activation_beta});
  attributes.emplace("swiglu_fusion", options.swiglu_fusion);
  if (options.swiglu_limit) attributes.emplace("swiglu_limit", double{*options.swiglu_limit});
  attributes.emplace("swiglu_limit_after_activation",
                     std::int64_t{options.swiglu_limit_after_activation});
  attributes.emplace("use_sparse_mixer", std::int64_t{options.use_sparse_mixer});
  return call(
      "MoE",
      {input, router_probs, fc1_experts_weights, options.fc1_experts_bias, fc2_experts_weights,
       options.fc2_experts_bias, options.fc3_experts_weights, options.fc3_experts_bias},
      attributes)[0];
}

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

struct MultinomialOptions {
  Tensor stream;
  DType dtype = DType::int32;
  std::int64_t sample_size = 1;
  std::optional<float> seed;
};

inline Tensor multinomial(const Tensor& input, const MultinomialOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("dtype", std::string(name_of(options.dtype)));
  attributes.emplace("sample_size", options.sample_size);
  if (options.seed) attributes.emplace("seed", double{*options.seed});
  return call("Multinomial", {input, options.stream}, attributes)[0];
}

struct NGramHashMappingOptions {
  Tensor past_ids;
  Tensor head_offsets;
  Tensor eos_token_id;
  Tensor segment_ids;
  bool reset_on_eos = false;
};

inline Tensor ngram_hash_mapping(const Tensor& input_ids, const Tensor& multipliers,
                                 const Tensor& vocab_sizes, std::int64_t max_ngram_size,
                                 std::int64_t n_head_per_ngram, std::int64_t pad_id,
                                 const NGramHashMappingOptions& options = {}) {
  Attributes attributes{{"max_ngram_size", max_ngram_size},
                        {"n_head_per_ngram", n_head_per_ngram},
                        {"pad_id", pad_id}};
  attributes.emplace("reset_on_eos", std::int64_t{options.reset_on_eos});
  return call("NGramHashMapping",
              {input_ids, multipliers, vocab_sizes, options.past_ids, options.head_offsets,
               options.eos_token_id, options.segment_ids},
              attributes)[0];
}

inline Tensor neg(const Tensor& x) { return call("Neg", {x})[0]; }

struct NonMaxSuppressionOptions {
  std::optional<std::int64_t> max_output_boxes_per_class;
  std::optional<TensorAttribute> iou_threshold;
  std::optional<TensorAttribute> score_threshold;
  bool center_point_box = false;
  std::optional<std::int64_t> count;
};

inline Tensor non_max_suppression(const Tensor& boxes, const Tensor& scores,
                                  const NonMaxSuppressionOptions& options = {}) {
  Attributes attributes{};
  if (options.max_output_boxes_per_class)
    attributes.emplace("max_output_boxes_per_class", *options.max_output_boxes_per_class);
  if (options.iou_threshold) attributes.emplace("iou_threshold", *options.iou_threshold);
  if (options.score_threshold) attributes.emplace("score_threshold", *options.score_threshold);
  attributes.emplace("center_point_box", std::int64_t{options.center_point_box});
  if (options.count) attributes.emplace("count", *options.count);
  return call("NonMaxSuppression", {boxes, scores, Tensor(), Tensor(), Tensor(), Tensor()},
              attributes)[0];
}

struct NonZeroOptions {
  std::optional<std::int64_t> count;
};

inline Tensor non_zero(const Tensor& x, const NonZeroOptions& options = {}) {
  Attributes attributes{};
  if (options.count) attributes.emplace("count", *options.count);
  return call("NonZero", {x, Tensor()}, attributes)[0];
}

inline Tensor logical_not(const Tensor& x) { return call("Not", {x})[0]; }

struct OneHotOptions {
  std::int64_t axis = -1;
};

inline Tensor one_hot(const Tensor& indices, const Tensor& values, const TensorAttribute& depth,
                      const OneHotOptions& options = {}) {
  Attributes attributes{{"depth", depth}};
  attributes.emplace("axis", options.axis);
  return call("OneHot", {indices, Tensor(), values}, attributes)[0];
}

inline Tensor logical_or(const Tensor& a, const Tensor& b) { return call("Or", {a, b})[0]; }

inline Tensor prelu(const Tensor& x, const Tensor& slope) { return call("PRelu", {x, slope})[0]; }

struct PackedAttentionOptions {
  Tensor attention_bias;
  std::optional<float> scale;
  std::vector<std::int64_t> qkv_hidden_sizes;
};

inline Tensor packed_attention(const Tensor& input, const Tensor& weights, const Tensor& bias,
                               const Tensor& token_offset, const Tensor& cumulative_sequence_length,
                               std::int64_t num_heads, const PackedAttentionOptions& options = {}) {
  Attributes attributes{{"num_heads", num_heads}};
  if (options.scale) attributes.emplace("scale", double{*options.scale});
  if (!options.qkv_hidden_sizes.empty())
    attributes.emplace("qkv_hidden_sizes", options.qkv_hidden_sizes);
  return call(
      "PackedAttention",
      {input, weights, bias, token_offset, cumulative_sequence_length, options.attention_bias},
      attributes)[0];
}

struct PackedMultiHeadAttentionOptions {
  Tensor key;
  Tensor value;
  Tensor bias;
  Tensor attention_bias;
  std::optional<float> scale;
  std::optional<float> mask_filter_value;
};

inline Tensor packed_multi_head_attention(const Tensor& query, const Tensor& token_offset,
                                          const Tensor& cumulative_sequence_length,
                                          std::int64_t num_heads,
                                          const PackedMultiHeadAttentionOptions& options = {}) {
  Attributes attributes{{"num_heads", num_heads}};
  if (options.scale) attributes.emplace("scale", double{*options.scale});
  if (options.mask_filter_value)
    attributes.emplace("mask_filter_value", double{*options.mask_filter_value});
  return call("PackedMultiHeadAttention",
              {query, options.key, options.value, options.bias, token_offset,
               cumulative_sequence_length, options.attention_bias},
              attributes)[0];
}

struct PadOptions {
  Tensor constant_value;
  std::vector<std::int64_t> axes;
  std::string mode = "constant";
  std::optional<TensorAttribute> value;
};

inline Tensor pad(const Tensor& data, const std::vector<std::int64_t>& pads,
                  const PadOptions& options = {}) {
  Attributes attributes{{"pads", pads}};
  if (!options.axes.empty()) attributes.emplace("axes", options.axes);
  attributes.emplace("mode", options.mode);
  if (options.value) attributes.emplace("value", *options.value);
  return call("Pad", {data, Tensor(), options.constant_value, Tensor()}, attributes)[0];
}

struct PagedAttentionOptions {
  Tensor key;
  Tensor value;
  Tensor cos_cache;
  Tensor sin_cache;
  Tensor slot_mapping;
  Tensor head_sink;
  Tensor q_norm_weight;
  Tensor k_norm_weight;
  Tensor k_scale;
  Tensor v_scale;
  Tensor attention_metadata;
  std::optional<float> scale;
  float softcap = 0.0F;
  bool is_causal = true;
  std::int64_t local_window_size = -1;
  bool do_rotary = false;
  bool rotary_interleaved = false;
  float qk_norm_epsilon = 1e-06F;
  std::int64_t rotary_offset = 0;
  std::int64_t v_head_size = 0;
  std::string kv_cache_layout = "SEPARATE";
  std::string k_quant_type = "NONE";
  std::string v_quant_type = "NONE";
  std::string k_cache_dtype;
  std::string v_cache_dtype;
};

inline Tensor paged_attention(const Tensor& query, const Tensor& key_cache,
                              const Tensor& value_cache, const Tensor& cumulative_sequence_length,
                              const Tensor& past_seqlens, const Tensor& block_table,
                              std::int64_t num_heads, std::int64_t kv_num_heads,
                              const PagedAttentionOptions& options = {}) {
  Attributes attributes{{"num_heads", num_heads}, {"kv_num_heads", kv_num_heads}};
  if (options.scale) attributes.emplace("scale", double{*options.scale});
  attributes.emplace("softcap", double{options.softcap});
  attributes.emplace("is_causal", std::int64_t{options.is_causal});
  attributes.emplace("local_window_size", options.local_window_size);
  attributes.emplace("do_rotary", std::int64_t{options.do_rotary});
  attributes.emplace("rotary_interleaved", std::int64_t{options.rotary_interleaved});
  attributes.emplace("qk_norm_epsilon", double{options.qk_norm_epsilon});
  attributes.emplace("rotary_offset", options.rotary_offset);
  attributes.emplace("v_head_size", options.v_head_size);
  attributes.emplace("kv_cache_layout", options.kv_cache_layout);
  attributes.emplace("k_quant_type", options.k_quant_type);
  attributes.emplace("v_quant_type", options.v_quant_type);
  attributes.emplace("k_cache_dtype", options.k_cache_dtype);
  attributes.emplace("v_cache_dtype", options.v_cache_dtype);
  return call("PagedAttention",
              {query, options.key, options.value, key_cache, value_cache,
               cumulative_sequence_length, past_seqlens, block_table, options.cos_cache,
               options.sin_cache, options.slot_mapping, options.head_sink, options.q_norm_weight,
               options.k_norm_weight, options.k_scale, options.v_scale, options.attention_metadata},
              attributes)[0];
}

inline Tensor pow(const Tensor& x, const Tensor& y) { return call("Pow", {x, y})[0]; }

struct QAttentionOptions {
  Tensor mask_index;
  Tensor input_zero_point;
  Tensor weight_zero_point;
  Tensor past;
  std::optional<float> scale;
  bool unidirectional = false;
  float mask_filter_value = -10000.0F;
  bool past_present_share_buffer = false;
  bool do_rotary = false;
};

inline Tensor q_attention(const Tensor& input, const Tensor& weight, const Tensor& bias,
                          const Tensor& input_scale, const Tensor& weight_scale,
                          std::int64_t num_heads, const QAttentionOptions& options = {}) {
  Attributes attributes{{"num_heads", num_heads}};
  if (options.scale) attributes.emplace("scale", double{*options.scale});
  attributes.emplace("unidirectional", std::int64_t{options.unidirectional});
  attributes.emplace("mask_filter_value", double{options.mask_filter_value});
  attributes.emplace("past_present_share_buffer", std::int64_t{options.past_present_share_buffer});
  attributes.emplace("do_rotary", std::int64_t{options.do_rotary});
  return call("QAttention",
              {input, weight, bias, input_scale, weight_scale, options.mask_index,
               options.input_zero_point, options.weight_zero_point, options.past},
              attributes)[0];
}

struct QLinearConvOptions {
  Tensor b;
  std::vector<std::int64_t> kernel_shape;
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> pads;
  std::vector<std::int64_t> dilations;
  std::string auto_pad = "NOTSET";
  std::int64_t group = 1;
};

inline Tensor qlinear_conv(const Tensor& x, const Tensor& x_scale, const Tensor& x_zero_point,
                           const Tensor& w, const Tensor& w_scale, const Tensor& w_zero_point,
                           const Tensor& y_scale, const Tensor& y_zero_point,
                           const QLinearConvOptions& options = {}) {
  Attributes attributes{};
  if (!options.kernel_shape.empty()) attributes.emplace("kernel_shape", options.kernel_shape);
  if (!options.strides.empty()) attributes.emplace("strides", options.strides);
  if (!options.pads.empty()) attributes.emplace("pads", options.pads);
  if (!options.dilations.empty()) attributes.emplace("dilations", options.dilations);
  attributes.emplace("auto_pad", options.auto_pad);
  attributes.emplace("group", options.group);
  return call(
      "QLinearConv",
      {x, x_scale, x_zero_point, w, w_scale, w_zero_point, y_scale, y_zero_point, options.b},
      attributes)[0];
}

inline Tensor qlinear_matmul(const Tensor& a, const Tensor& a_scale, const Tensor& a_zero_point,
                             const Tensor& b, const Tensor& b_scale, const Tensor& b_zero_point,
                             const Tensor& y_scale, const Tensor& y_zero_point) {
  return call("QLinearMatMul",
              {a, a_scale, a_zero_point, b, b_scale, b_zero_point, y_scale, y_zero_point})[0];
}

struct QMoEOptions {
  Tensor fc1_experts_bias;
  Tensor fc2_experts_bias;
  Tensor fc3_experts_weights;
  Tensor fc3_scales;
  Tensor fc3_experts_bias;
  Tensor fc1_zero_points;
  Tensor fc2_zero_points;
  Tensor fc3_zero_points;
  Tensor router_weights;
  std::int64_t k = 1;
  bool normalize_routing_weights = false;
  std::string activation_type = "relu";
  float activation_alpha = 1.0F;
  float activation_beta = 0.0F;
  std::int64_t swiglu_fusion = 0;
  std::optional<float> swiglu_limit;
  bool swiglu_limit_after_activation = false;
  bool use_sparse_mixer = false;
  std::int64_t expert_weight_bits = 4;
  std::int64_t block_size = 0;
  std::optional<std::int64_t> fc1_expert_weight_bits;
  std::optional<std::int64_t> fc2_expert_weight_bits;
  std::optional<std::int64_t> fc3_expert_weight_bits;
  std::string quant_type = "int";
  std::int64_t weights_prepacked = -1;
  std::optional<std::int64_t> accuracy_level;
};

inline Tensor qmoe(const Tensor& input, const Tensor& router_probs,
                   const Tensor& fc1_experts_weights, const Tensor& fc1_scales,
                   const Tensor& fc2_experts_weights, const Tensor& fc2_scales,
                   const QMoEOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("k", options.k);
  attributes.emplace("normalize_routing_weights", std::int64_t{options.normalize_routing_weights});
  attributes.emplace("activation_type", options.activation_type);
  attributes.emplace("activation_alpha", double{options.activation_alpha});
  attributes.emplace("activation_beta", double{options.activation_beta});
  attributes.emplace("swiglu_fusion", options.swiglu_fusion);
  if (options.swiglu_limit) attributes.emplace("swiglu_limit", double{*options.swiglu_limit});
  attributes.emplace("swiglu_limit_after_activation",
                     std::int64_t{options.swiglu_limit_after_activation});
  attributes.emplace("use_sparse_mixer", std::int64_t{options.use_sparse_mixer});
  attributes.emplace("expert_weight_bits", options.expert_weight_bits);
  attributes.emplace("block_size", options.block_size);
  if (options.fc1_expert_weight_bits)
    attributes.emplace("fc1_expert_weight_bits", *options.fc1_expert_weight_bits);
  if (options.fc2_expert_weight_bits)
    attributes.emplace("fc2_expert_weight_bits", *options.fc2_expert_weight_bits);
  if (options.fc3_expert_weight_bits)
    attributes.emplace("fc3_expert_weight_bits", *options.fc3_expert_weight_bits);
  attributes.emplace("quant_type", options.quant_type);
  attributes.emplace("weights_prepacked", options.weights_prepacked);
  if (options.accuracy_level) attributes.emplace("accuracy_level", *options.accuracy_level);
  return call(
      "QMoE",
      {input, router_probs, fc1_experts_weights, fc1_scales, options.fc1_experts_bias,
       fc2_experts_weights, fc2_scales, options.fc2_experts_bias, options.fc3_experts_weights,
       options.fc3_scales, options.fc3_experts_bias, options.fc1_zero_points,
       options.fc2_zero_points, options.fc3_zero_points, options.router_weights},
      attributes)[0];
}

struct QuantizeLinearOptions {
  Tensor y_zero_point;
  std::int64_t axis = 1;
  std::int64_t block_size = 0;
  std::optional<DType> output_dtype;
  std::optional<DType> precision;
  std::optional<bool> saturate;
};

inline Tensor quantize_linear(const Tensor& x, const Tensor& y_scale,
                              const QuantizeLinearOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("axis", options.axis);
  attributes.emplace("block_size", options.block_size);
  if (options.output_dtype)
    attributes.emplace("output_dtype", std::string(name_of(*options.output_dtype)));
  if (options.precision) attributes.emplace("precision", std::string(name_of(*options.precision)));
  if (options.saturate) attributes.emplace("saturate", std::int64_t{*options.saturate});
  return call("QuantizeLinear", {x, y_scale, options.y_zero_point}, attributes)[0];
}

struct QuickGeluOptions {
  float alpha = 1.702F;
};

inline Tensor quick_gelu(const Tensor& x, const QuickGeluOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("alpha", double{options.alpha});
  return call("QuickGelu", {x}, attributes)[0];
}

struct RNNOptions {
  Tensor b;
  Tensor sequence_lens;
  Tensor initial_h;
  std::string direction = "forward";
  std::optional<std::int64_t> hidden_size;
  bool layout = false;
  std::optional<float> clip;
  std::optional<std::string> activations;
  std::vector<double> activation_alpha;
  std::vector<double> activation_beta;
  std::optional<std::int64_t> num_outputs;
};

inline std::vector<Tensor> rnn(const Tensor& x, const Tensor& w, const Tensor& r,
                               const RNNOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("direction", options.direction);
  if (options.hidden_size) attributes.emplace("hidden_size", *options.hidden_size);
  attributes.emplace("layout", std::int64_t{options.layout});
  if (options.clip) attributes.emplace("clip", double{*options.clip});
  if (options.activations) attributes.emplace("activations", *options.activations);
  if (!options.activation_alpha.empty())
    attributes.emplace("activation_alpha", options.activation_alpha);
  if (!options.activation_beta.empty())
    attributes.emplace("activation_beta", options.activation_beta);
  if (options.num_outputs) attributes.emplace("num_outputs", *options.num_outputs);
  return call("RNN", {x, w, r, options.b, options.sequence_lens, options.initial_h}, attributes);
}

struct RandomNormalOptions {
  Tensor stream;
  DType dtype = DType::float32;
  float mean = 0.0F;
  float scale = 1.0F;
  std::optional<float> seed;
};

inline Tensor random_normal(const Device& device, const std::vector<std::int64_t>& shape,
                            const RandomNormalOptions& options = {}) {
  Attributes attributes{{"shape", shape}};
  attributes.emplace("dtype", std::string(name_of(options.dtype)));
  attributes.emplace("mean", double{options.mean});
  attributes.emplace("scale", double{options.scale});
  if (options.seed) attributes.emplace("seed", double{*options.seed});
  return device.call("RandomNormal", {options.stream}, attributes)[0];
}

struct RandomNormalLikeOptions {
  Tensor stream;
  std::optional<DType> dtype;
  float mean = 0.0F;
  float scale = 1.0F;
  std::optional<float> seed;
};

inline Tensor random_normal_like(const Tensor& input, const RandomNormalLikeOptions& options = {}) {
  Attributes attributes{};
  if (options.dtype) attributes.emplace("dtype", std::string(name_of(*options.dtype)));
  attributes.emplace("mean", double{options.mean});
  attributes.emplace("scale", double{options.scale});
  if (options.seed) attributes.emplace("seed", double{*options.seed});
  return call("RandomNormalLike", {input, options.stream}, attributes)[0];
}

struct RandomUniformOptions {
  Tensor stream;
  DType dtype = DType::float32;
  float low = 0.0F;
  float high = 1.0F;
  std::optional<float> seed;
};

inline Tensor random_uniform(const Device& device, const std::vector<std::int64_t>& shape,
                             const RandomUniformOptions& options = {}) {
  Attributes attributes{{"shape", shape}};
  attributes.emplace("dtype", std::string(name_of(options.dtype)));
  attributes.emplace("low", double{options.low});
  attributes.emplace("high", double{options.high});
  if (options.seed) attributes.emplace("seed", double{*options.seed});
  return device.call("RandomUniform", {options.stream}, attributes)[0];
}

struct RandomUniformLikeOptions {
  Tensor stream;
  std::optional<DType> dtype;
  float low = 0.0F;
  float high = 1.0F;
  std::optional<float> seed;
};

inline Tensor random_uniform_like(const Tensor& input,
                                  const RandomUniformLikeOptions& options = {}) {
  Attributes attributes{};
  if (options.dtype) attributes.emplace("dtype", std::string(name_of(*options.dtype)));
  attributes.emplace("low", double{options.low});
  attributes.emplace("high", double{options.high});
  if (options.seed) attributes.emplace("seed", double{*options.seed});
  return call("RandomUniformLike", {input, options.stream}, attributes)[0];
}

inline Tensor reciprocal(const Tensor& x) { return call("Reciprocal", {x})[0]; }

inline Tensor relu(const Tensor& x) { return call("Relu", {x})[0]; }

struct ResizeOptions {
  std::vector<double> roi;
  std::vector<double> scales;
  std::vector<std::int64_t> sizes;
  std::string mode = "nearest";
  std::string coordinate_transformation_mode = "half_pixel";
  std::string nearest_mode = "round_prefer_floor";
  std::vector<std::int64_t> axes;
  std::string keep_aspect_ratio_policy = "stretch";
  bool antialias = false;
  float cubic_coeff_a = -0.75F;
  bool exclude_outside = false;
  float extrapolation_value = 0.0F;
};

inline Tensor resize(const Tensor& x, const ResizeOptions& options = {}) {
  Attributes attributes{};
  if (!options.roi.empty()) attributes.emplace("roi", options.roi);
  if (!options.scales.empty()) attributes.emplace("scales", options.scales);
  if (!options.sizes.empty()) attributes.emplace("sizes", options.sizes);
  attributes.emplace("mode", options.mode);
  attributes.emplace("coordinate_transformation_mode", options.coordinate_transformation_mode);
  attributes.emplace("nearest_mode", options.nearest_mode);
  if (!options.axes.empty()) attributes.emplace("axes", options.axes);
  attributes.emplace("keep_aspect_ratio_policy", options.keep_aspect_ratio_policy);
  attributes.emplace("antialias", std::int64_t{options.antialias});
  attributes.emplace("cubic_coeff_a", double{options.cubic_coeff_a});
  attributes.emplace("exclude_outside", std::int64_t{options.exclude_outside});
  attributes.emplace("extrapolation_value", double{options.extrapolation_value});
  return call("Resize", {x, Tensor(), Tensor(), Tensor()}, attributes)[0];
}

struct ReverseSequenceOptions {
  std::int64_t batch_axis = 1;
  std::int64_t time_axis = 0;
};

inline Tensor reverse_sequence(const Tensor& input, const Tensor& sequence_lens,
                               const ReverseSequenceOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("batch_axis", options.batch_axis);
  attributes.emplace("time_axis", options.time_axis);
  return call("ReverseSequence", {input, sequence_lens}, attributes)[0];
}

struct RoiAlignOptions {
  std::int64_t output_height = 1;
  std::int64_t output_width = 1;
  float spatial_scale = 1.0F;
  std::int64_t sampling_ratio = 0;
  std::string mode = "avg";
  std::optional<std::string> coordinate_transformation_mode;
};

inline Tensor roi_align(const Tensor& x, const Tensor& rois, const Tensor& batch_indices,
                        const RoiAlignOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("output_height", options.output_height);
  attributes.emplace("output_width", options.output_width);
  attributes.emplace("spatial_scale", double{options.spatial_scale});
  attributes.emplace("sampling_ratio", options.sampling_ratio);
  attributes.emplace("mode", options.mode);
  if (options.coordinate_transformation_mode)
    attributes.emplace("coordinate_transformation_mode", *options.coordinate_transformation_mode);
  return call("RoiAlign", {x, rois, batch_indices}, attributes)[0];
}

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

struct STFTOptions {
  Tensor window;
  std::optional<std::int64_t> frame_length;
  bool onesided = true;
};

inline Tensor stft(const Tensor& signal, std::int64_t frame_step, const STFTOptions& options = {}) {
  Attributes attributes{{"frame_step", frame_step}};
  if (options.frame_length) attributes.emplace("frame_length", *options.frame_length);
  attributes.emplace("onesided", std::int64_t{options.onesided});
  return call("STFT", {signal, Tensor(), options.window, Tensor()}, attributes)[0];
}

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

struct SkipGroupNormOptions {
  Tensor bias;
  bool activation = false;
  bool channels_last = true;
  float epsilon = 1e-05F;
};

inline Tensor skip_group_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta,
                              const Tensor& skip, std::int64_t groups,
                              const SkipGroupNormOptions& options = {}) {
  Attributes attributes{{"groups", groups}};
  attributes.emplace("activation", std::int64_t{options.activation});
  attributes.emplace("channels_last", std::int64_t{options.channels_last});
  attributes.emplace("epsilon", double{options.epsilon});
  return call("SkipGroupNorm", {x, gamma, beta, skip, options.bias}, attributes)[0];
}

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

struct SpaceToDepthOptions {
  std::string mode = "DCR";
};

inline Tensor space_to_depth(const Tensor& input, std::int64_t blocksize,
                             const SpaceToDepthOptions& options = {}) {
  Attributes attributes{{"blocksize", blocksize}};
  attributes.emplace("mode", options.mode);
  return call("SpaceToDepth", {input}, attributes)[0];
}

struct SparseAttentionOptions {
  Tensor key;
  Tensor value;
  Tensor cos_cache;
  Tensor sin_cache;
  std::optional<float> scale;
  bool do_rotary = false;
  bool rotary_interleaved = false;
};

inline Tensor sparse_attention(const Tensor& query, const Tensor& past_key,
                               const Tensor& past_value, const Tensor& block_row_indices,
                               const Tensor& block_col_indices,
                               const Tensor& key_total_sequence_lengths, std::int64_t num_heads,
                               std::int64_t kv_num_heads, std::int64_t sparse_block_size,
                               const std::vector<std::int64_t>& total_sequence_length,
                               const SparseAttentionOptions& options = {}) {
  Attributes attributes{{"num_heads", num_heads},
                        {"kv_num_heads", kv_num_heads},
                        {"sparse_block_size", sparse_block_size},
                        {"total_sequence_length", total_sequence_length}};
  if (options.scale) attributes.emplace("scale", double{*options.scale});
  attributes.emplace("do_rotary", std::int64_t{options.do_rotary});
  attributes.emplace("rotary_interleaved", std::int64_t{options.rotary_interleaved});
  return call("SparseAttention",
              {query, options.key, options.value, past_key, past_value, block_row_indices,
               block_col_indices, Tensor(), key_total_sequence_lengths, options.cos_cache,
               options.sin_cache},
              attributes)[0];
}

inline Tensor sqrt(const Tensor& x) { return call("Sqrt", {x})[0]; }

inline Tensor sub(const Tensor& a, const Tensor& b) { return call("Sub", {a, b})[0]; }

inline Tensor sum(const std::vector<Tensor>& inputs) { return call("Sum", inputs)[0]; }

struct SwiGLUOptions {
  float alpha = 1.0F;
};

inline Tensor swiglu(const Tensor& a, const Tensor& b, const SwiGLUOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("alpha", double{options.alpha});
  return call("SwiGLU", {a, b}, attributes)[0];
}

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

struct UniqueOptions {
  std::optional<std::int64_t> axis;
  bool sorted = true;
  std::optional<std::int64_t> count;
};

inline Tensor unique(const Tensor& x, const UniqueOptions& options = {}) {
  Attributes attributes{};
  if (options.axis) attributes.emplace("axis", *options.axis);
  attributes.emplace("sorted", std::int64_t{options.sorted});
  if (options.count) attributes.emplace("count", *options.count);
  return call("Unique", {x, Tensor()}, attributes)[0];
}

struct UpsampleOptions {
  std::string mode = "nearest";
};

inline Tensor upsample(const Tensor& x, const std::vector<double>& scales,
                       const UpsampleOptions& options = {}) {
  Attributes attributes{{"scales", scales}};
  attributes.emplace("mode", options.mode);
  return call("Upsample", {x, Tensor()}, attributes)[0];
}

struct VarlenCausalConvWithStateOptions {
  Tensor bias;
  Tensor capture_count;
  std::string activation = "none";
  std::int64_t dilation = 1;
  std::int64_t state_update_capacity = 0;
  std::optional<std::int64_t> num_outputs;
};

inline std::vector<Tensor> varlen_causal_conv_with_state(
    const Tensor& input, const Tensor& weight, const Tensor& cumulative_sequence_length,
    const Tensor& initial_state, const VarlenCausalConvWithStateOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("activation", options.activation);
  attributes.emplace("dilation", options.dilation);
  attributes.emplace("state_update_capacity", options.state_update_capacity);
  if (options.num_outputs) attributes.emplace("num_outputs", *options.num_outputs);
  return call("VarlenCausalConvWithState",
              {input, weight, cumulative_sequence_length, options.bias, initial_state,
               options.capture_count},
              attributes);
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

struct MicrosoftCausalConvWithStateOptions {
  Tensor bias;
  Tensor past_state;
  std::string activation = "none";
  std::int64_t dilation = 1;
  bool channels_last = false;
  std::int64_t state_window = 0;
  std::int64_t ndim = 1;
};

inline std::vector<Tensor> microsoft_causal_conv_with_state(
    const Tensor& input, const Tensor& weight,
    const MicrosoftCausalConvWithStateOptions& options = {}) {
  Attributes attributes{};
  attributes.emplace("activation", options.activation);
  attributes.emplace("dilation", options.dilation);
  attributes.emplace("channels_last", std::int64_t{options.channels_last});
  attributes.emplace("state_window", options.state_window);
  attributes.emplace("ndim", options.ndim);
  return call("com.microsoft.CausalConvWithState",
              {input, weight, options.bias, options.past_state}, attributes);
}

struct MicrosoftLinearAttentionOptions {
  Tensor past_state;
  Tensor decay;
  Tensor beta;
  std::int64_t state_window = 0;
  std::string update_rule = "gated_delta";
  float scale = 0.0F;
  std::optional<std::int64_t> chunk_size;
};

inline std::vector<Tensor> microsoft_linear_attention(
    const Tensor& query, const Tensor& key, const Tensor& value, std::int64_t q_num_heads,
    std::int64_t kv_num_heads, const MicrosoftLinearAttentionOptions& options = {}) {
  Attributes attributes{{"q_num_heads", q_num_heads}, {"kv_num_heads", kv_num_heads}};
  attributes.emplace("state_window", options.state_window);
  attributes.emplace("update_rule", options.update_rule);
  attributes.emplace("scale", double{options.scale});
  if (options.chunk_size) attributes.emplace("chunk_size", *options.chunk_size);
  return call("com.microsoft.LinearAttention",
              {query, key, value, options.past_state, options.decay, options.beta}, attributes);
}

struct MicrosoftQLinearConvOptions {
  Tensor b;
  std::vector<std::int64_t> kernel_shape;
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> pads;
  std::vector<std::int64_t> dilations;
  std::string auto_pad = "NOTSET";
  std::int64_t group = 1;
  bool channels_last = false;
};

inline Tensor microsoft_qlinear_conv(const Tensor& x, const Tensor& x_scale,
                                     const Tensor& x_zero_point, const Tensor& w,
                                     const Tensor& w_scale, const Tensor& w_zero_point,
                                     const Tensor& y_scale, const Tensor& y_zero_point,
                                     const MicrosoftQLinearConvOptions& options = {}) {
  Attributes attributes{};
  if (!options.kernel_shape.empty()) attributes.emplace("kernel_shape", options.kernel_shape);
  if (!options.strides.empty()) attributes.emplace("strides", options.strides);
  if (!options.pads.empty()) attributes.emplace("pads", options.pads);
  if (!options.dilations.empty()) attributes.emplace("dilations", options.dilations);
  attributes.emplace("auto_pad", options.auto_pad);
  attributes.emplace("group", options.group);
  attributes.emplace("channels_last", std::int64_t{options.channels_last});
  return call(
      "com.microsoft.QLinearConv",
      {x, x_scale, x_zero_point, w, w_scale, w_zero_point, y_scale, y_zero_point, options.b},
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
