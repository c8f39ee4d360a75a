// Each C++ function that is written by hand gives the same bits as the call by name: with nothing
// set, which checks its defaults, and with each option set.

#include <bit>
#include <vector>

#include "support.h"
#include "wgk/wgk.h"

namespace wgk {
namespace {

class Functions : public testing::Test {
 protected:
  /// Distinct values about 0, small enough that an epsilon shows.
  Tensor floats(const Shape& shape, float scale = 1) {
    std::vector<float> values(static_cast<std::size_t>(count(shape)));
    for (float& value : values) value = scale * static_cast<float>(++made_ * 7 % 23 - 11) / 4;
    return device_.upload(values, shape);
  }

  Tensor integers(const std::vector<std::int32_t>& values) {
    return device_.upload(values, {std::ssize(values)});
  }

  void same(const Tensor& found, std::string_view op, const std::vector<Tensor>& inputs,
            const Attributes& attributes = {}) {
    const Tensor expected = device_.call(op, inputs, attributes)[0];
    EXPECT_EQ(found.dtype(), expected.dtype()) << op;
    EXPECT_EQ(found.shape(), expected.shape()) << op;
    const auto bits = [](const Tensor& tensor) {
      std::vector<std::uint32_t> words;
      for (const float value : cast(tensor, DType::float32).read<float>()) {
        words.push_back(std::bit_cast<std::uint32_t>(value));
      }
      return words;
    };
    EXPECT_EQ(bits(found), bits(expected)) << op << " with " << attributes.size() << " attributes";
  }

  static constexpr Int kOn = 1;
  static constexpr Int kOff = 0;
  Device device_{"cpu"};
  int made_ = 0;
  Tensor x_ = floats({3, 3, 3});
  Tensor y_ = floats({3, 3, 3});
};

TEST_F(Functions, OfSingleElements) {
  const Tensor a = integers({-7, 7, 12});
  const Tensor b = integers({2, 3, 5});
  same(mod(a, b), "Mod", {a, b});
  same(fmod(a, b), "Mod", {a, b}, {{"fmod", kOn}});
  same(shift_left(a, b), "BitShift", {a, b}, {{"direction", "LEFT"}});
  same(shift_right(a, b), "BitShift", {a, b}, {{"direction", "RIGHT"}});
  const Tensor low = device_.upload(std::vector{-1.0F}, {});
  same(clip(x_, low), "Clip", {x_, low});
  same(clip(x_, {}, low), "Clip", {x_, {}, low});
  same(cast(x_, DType::int8), "Cast", {x_}, {{"to", "int8"}});
  same(cast_like(x_, a), "CastLike", {x_, a});
  const Tensor infinite = div(x_, sub(x_, x_));
  same(is_inf(infinite), "IsInf", {infinite});
  same(is_inf(infinite, false), "IsInf", {infinite}, {{"detect_negative", kOff}});
  same(is_inf(infinite, true, false), "IsInf", {infinite}, {{"detect_positive", kOff}});
}

TEST_F(Functions, OfActivations) {
  same(gelu(x_), "Gelu", {x_});
  same(gelu_tanh(x_), "Gelu", {x_}, {{"approximate", "tanh"}});
  same(leaky_relu(x_), "LeakyRelu", {x_});
  same(leaky_relu(x_, 2), "LeakyRelu", {x_}, {{"alpha", 2.0}});
  same(thresholded_relu(x_), "ThresholdedRelu", {x_});
  same(thresholded_relu(x_, 2), "ThresholdedRelu", {x_}, {{"alpha", 2.0}});
  same(elu(x_), "Elu", {x_});
  same(elu(x_, 2), "Elu", {x_}, {{"alpha", 2.0}});
  same(celu(x_), "Celu", {x_});
  same(celu(x_, 2), "Celu", {x_}, {{"alpha", 2.0}});
  same(swish(x_), "Swish", {x_});
  same(swish(x_, 2), "Swish", {x_}, {{"alpha", 2.0}});
  same(selu(x_), "Selu", {x_});
  same(selu(x_, 2, 3), "Selu", {x_}, {{"alpha", 2.0}, {"gamma", 3.0}});
  same(hard_sigmoid(x_), "HardSigmoid", {x_});
  same(hard_sigmoid(x_, 0.5, 0.25), "HardSigmoid", {x_}, {{"alpha", 0.5}, {"beta", 0.25}});
  same(shrink(x_), "Shrink", {x_});
  same(shrink(x_, 2, 3), "Shrink", {x_}, {{"lambd", 2.0}, {"bias", 3.0}});
}

TEST_F(Functions, OfNormalisations) {
  same(softmax(x_), "Softmax", {x_});
  same(softmax(x_, 0), "Softmax", {x_}, {{"axis", Int{0}}});
  same(log_softmax(x_), "LogSoftmax", {x_});
  same(log_softmax(x_, 0), "LogSoftmax", {x_}, {{"axis", Int{0}}});
  const Tensor tiny = floats({3, 3, 3}, 1e-6F);
  const Tensor a = floats({3});
  const Tensor b = floats({3});
  const Attributes set{{"axis", Int{1}}, {"epsilon", 0.5}};
  same(layer_normalization(tiny, a), "LayerNormalization", {tiny, a});
  same(layer_normalization(x_, a, b, {1, 0.5}), "LayerNormalization", {x_, a, b}, set);
  same(rms_normalization(tiny, a), "RMSNormalization", {tiny, a});
  same(rms_normalization(x_, a, {1, 0.5}), "RMSNormalization", {x_, a}, set);
  same(skip_layer_normalization(tiny, tiny, a), "SkipLayerNormalization", {tiny, tiny, a});
  same(skip_layer_normalization(x_, y_, a, b, a, 0.5), "SkipLayerNormalization", {x_, y_, a, b, a},
       {{"epsilon", 0.5}});
}

TEST_F(Functions, OfMatrices) {
  const Tensor a = floats({3, 3});
  const Tensor b = floats({3, 3});
  same(gemm(a, b), "Gemm", {a, b});
  same(gemm(a, b, a), "Gemm", {a, b, a});
  same(gemm(a, b, a, {.alpha = 2, .beta = 3, .trans_a = true}), "Gemm", {a, b, a},
       {{"alpha", 2.0}, {"beta", 3.0}, {"transA", kOn}});
  same(gemm(a, b, {.trans_b = true}), "Gemm", {a, b}, {{"transB", kOn}});
  same(transpose_matmul(x_, y_), "TransposeMatMul", {x_, y_});
  same(transpose_matmul(x_, y_, {.alpha = 2, .trans_a = true}), "TransposeMatMul", {x_, y_},
       {{"alpha", 2.0}, {"transA", kOn}});
  same(transpose_matmul(x_, y_, {.trans_b = true}), "TransposeMatMul", {x_, y_}, {{"transB", kOn}});
  same(fused_matmul(x_, y_), "FusedMatMul", {x_, y_});
  same(fused_matmul(x_, y_, {.alpha = 2, .trans_a = true, .trans_batch_b = true}), "FusedMatMul",
       {x_, y_}, {{"alpha", 2.0}, {"transA", kOn}, {"transBatchB", kOn}});
  same(fused_matmul(x_, y_, {.trans_b = true, .trans_batch_a = true}), "FusedMatMul", {x_, y_},
       {{"transB", kOn}, {"transBatchA", kOn}});

  const Tensor codes = cast(abs(floats({2, 1, 16}, 50)), DType::uint8);
  const Tensor scales = floats({2, 1});
  const Tensor bias = floats({2});
  same(matmul_nbits(a, codes, scales), "MatMulNBits", {a, codes, scales},
       {{"K", Int{3}}, {"N", Int{2}}, {"block_size", Int{32}}});
  same(matmul_nbits(a, codes, scales, {8, 16, scales, bias}), "MatMulNBits",
       {a, codes, scales, scales, {}, bias},
       {{"K", Int{3}}, {"N", Int{2}}, {"bits", Int{8}}, {"block_size", Int{16}}});
}

TEST_F(Functions, OfReductions) {
  using Reduce = Tensor (*)(const Tensor&, const ReduceOptions&);
  const std::vector<std::pair<std::string_view, Reduce>> reductions{
      {"ReduceSum", reduce_sum},        {"ReduceMean", reduce_mean},
      {"ReduceProd", reduce_prod},      {"ReduceMax", reduce_max},
      {"ReduceMin", reduce_min},        {"ReduceL1", reduce_l1},
      {"ReduceL2", reduce_l2},          {"ReduceSumSquare", reduce_sum_square},
      {"ReduceLogSum", reduce_log_sum}, {"ReduceLogSumExp", reduce_log_sum_exp}};
  for (const auto& [op, reduce] : reductions) {
    same(reduce(x_, {}), op, {x_});
    same(reduce(x_, {{1}, false}), op, {x_}, {{"axes", Shape{1}}, {"keepdims", kOff}});
    same(reduce(x_, {.noop_with_empty_axes = true}), op, {x_}, {{"noop_with_empty_axes", kOn}});
  }
  const Tensor ties = sign(x_);
  const Attributes set{{"axis", Int{1}}, {"keepdims", kOff}, {"select_last_index", kOn}};
  same(arg_max(ties), "ArgMax", {ties});
  same(arg_max(ties, {1, false, true}), "ArgMax", {ties}, set);
  same(arg_min(ties), "ArgMin", {ties});
  same(arg_min(ties, {1, false, true}), "ArgMin", {ties}, set);
}

TEST_F(Functions, ThatMoveElements) {
  const Tensor indices = reshape(integers({2, 0}), {1, 1, 2});
  same(concat({x_, y_}, 1), "Concat", {x_, y_}, {{"axis", Int{1}}});
  same(gather(x_, indices), "Gather", {x_, indices});
  same(gather(x_, indices, 1), "Gather", {x_, indices}, {{"axis", Int{1}}});
  same(gather_elements(x_, indices), "GatherElements", {x_, indices});
  same(gather_elements(x_, indices, 1), "GatherElements", {x_, indices}, {{"axis", Int{1}}});
  same(transpose(x_), "Transpose", {x_});
  same(transpose(x_, {1, 0, 2}), "Transpose", {x_}, {{"perm", Shape{1, 0, 2}}});
  same(slice(x_, {{1}, {3}}), "Slice", {x_}, {{"starts", Shape{1}}, {"ends", Shape{3}}});
  same(slice(x_, {{2}, {0}, {1}, {-1}}), "Slice", {x_},
       {{"starts", Shape{2}}, {"ends", Shape{0}}, {"axes", Shape{1}}, {"steps", Shape{-1}}});
  same(split(x_, {.num_outputs = 3})[0], "Split", {x_}, {{"num_outputs", Int{3}}});
  same(split(x_, {1, {2, 1}})[0], "Split", {x_}, {{"axis", Int{1}}, {"split", Shape{2, 1}}});
  same(expand(indices, {4, 2}), "Expand", {indices}, {{"shape", Shape{4, 2}}});
  same(tile(x_, {1, 2, 1}), "Tile", {x_}, {{"repeats", Shape{1, 2, 1}}});
}

TEST_F(Functions, OfViewsAndFills) {
  same(reshape(x_, {0, -1}), "Reshape", {x_}, {{"shape", Shape{0, -1}}});
  EXPECT_EQ(reshape(floats({2, 0}), {0, 5}, true).shape(), (Shape{0, 5}));
  same(flatten(x_), "Flatten", {x_});
  same(flatten(x_, 2), "Flatten", {x_}, {{"axis", Int{2}}});
  const Tensor padded = unsqueeze(x_, {0, 2});
  same(padded, "Unsqueeze", {x_}, {{"axes", Shape{0, 2}}});
  same(squeeze(padded), "Squeeze", {padded});
  same(squeeze(padded, {2}), "Squeeze", {padded}, {{"axes", Shape{2}}});
  same(shape_of(padded), "Shape", {padded});
  same(constant_of_shape(device_, {2}, 1.5F), "ConstantOfShape", {},
       {{"input", Shape{2}}, {"value", 1.5}});
  same(range(device_, 2.0F, 5.0F), "Range", {}, {{"start", 2.0}, {"limit", 5.0}, {"delta", 1.0}});
  const Tensor k = device_.upload(std::vector<Int>{1}, {});
  same(triu(x_), "Trilu", {x_});
  same(tril(x_, k), "Trilu", {x_, k}, {{"upper", kOff}});
}

TEST_F(Functions, ThatAreGeneratedPassEachKindOfArgument) {
  const Tensor k = device_.upload(std::vector<Int>{1}, {});
  same(sub(x_, y_), "Sub", {x_, y_});
  same(maximum({x_, y_}), "Max", {x_, y_});
  same(bit_shift(k, k, "LEFT"), "BitShift", {k, k}, {{"direction", "LEFT"}});
  same(trilu(x_), "Trilu", {x_});
  same(trilu(x_, {.k = k, .upper = false}), "Trilu", {x_, k}, {{"upper", kOff}});
  same(constant(device_, {.value_int = 0}), "Constant", {}, {{"value_int", Int{0}}});
  same(constant(device_, {.value_ints = {4, 5}}), "Constant", {}, {{"value_ints", Shape{4, 5}}});
}

}  // namespace
}  // namespace wgk
