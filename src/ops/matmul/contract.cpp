#include <algorithm>
#include <utility>

#include "core/text.h"
#include "ops/elementwise/fusion.h"
#include "ops/matmul/matmul.h"

namespace wgk::matmul {
namespace {

/// An input after its transpositions: batch axes, then rows and columns.
struct Matrices {
  Shape shape;
  Shape strides;

  [[nodiscard]] Int rows() const { return shape[shape.size() - 2]; }
  [[nodiscard]] Int columns() const { return shape.back(); }
  [[nodiscard]] Shape batch() const { return {shape.begin(), shape.end() - 2}; }
};

bool is_set(const Call& call, std::string_view flag) { return call.has(flag) && call.flag(flag); }

Matrices matrices_of(const Call& call, std::size_t input) {
  const std::string_view name = call.op->inputs[input].name;
  const Shape& given = call.inputs[input].shape;
  if (given.empty()) refuse("{} has shape []; expected at least one axis", name);
  if (given.size() == 1) {
    const Shape matrix = input == 0 ? Shape{1, given[0]} : Shape{given[0], 1};
    return {.shape = matrix, .strides = strides_of(matrix)};
  }
  Matrices view{.shape = given, .strides = strides_of(given)};
  for (Shape* axes : {&view.shape, &view.strides}) {
    if (is_set(call, input == 0 ? "transBatchA" : "transBatchB")) {
      std::rotate(axes->begin(), axes->begin() + 1, axes->end() - 1);
    }
    if (is_set(call, input == 0 ? "transA" : "transB")) std::swap(axes->back(), axes->end()[-2]);
  }
  return view;
}

StridedOperand operand_of(std::size_t input, const Matrices& view, const Shape& batch) {
  const Int side = input == 0 ? view.rows() : view.columns();
  const Int k = input == 0 ? view.columns() : view.rows();
  Int side_stride = view.strides.end()[-2];
  Int k_stride = view.strides.back();
  if (input == 1) std::swap(side_stride, k_stride);
  // Nothing steps along an axis of size 1, so a vector may be read either way.
  const bool along_k = k_stride == 1 && (side_stride != 1 || side == 1);
  return {.input = input,
          .along_k = along_k,
          .stride = along_k ? (side == 1 ? k : side_stride) : k_stride,
          .batch_strides = broadcast_strides(view.batch(), view.strides, batch)};
}

[[noreturn]] void refuse_inner_sizes(const Call& call, Int a_size, Int b_size) {
  const Shape& b = call.inputs[1].shape;
  const bool trans_b = is_set(call, "transB");
  std::vector<std::string> sizes{text("{}", a_size)};
  if (b.size() > 1) sizes.insert(trans_b ? sizes.begin() : sizes.end(), "N");
  if (b.size() > 2) sizes.insert(sizes.begin() + (is_set(call, "transBatchB") ? 1 : 0), "...");
  const bool flagged = b.size() > 1 && call.has("transB");
  refuse("inner sizes differ: A is {} and B is {} ({} vs {}). {}B must be [{}].",
         call.inputs[0].shape, b, a_size, b_size,
         flagged ? text("With transB={}, ", call.integer("transB")) : "", join(sizes));
}

void check_batch_transposition(const Call& call) {
  if (!is_set(call, "transBatchA") && !is_set(call, "transBatchB")) return;
  const TensorType& a = call.inputs[0];
  const TensorType& b = call.inputs[1];
  if (a.rank() != b.rank() || a.rank() < 3) {
    refuse("A is {} and B is {}; transBatchA and transBatchB need equal ranks of 3 or more",
           a.shape, b.shape);
  }
}

Matmul describe_matmul(const Call& call) {
  expect_same_dtype(call, 0, 1);
  check_batch_transposition(call);
  const Matrices a = matrices_of(call, 0);
  const Matrices b = matrices_of(call, 1);
  if (a.columns() != b.rows()) refuse_inner_sizes(call, a.columns(), b.rows());
  const std::optional<Shape> batch = broadcast(a.batch(), b.batch());
  if (!batch) {
    refuse("batch sizes {} of A and {} of B do not broadcast: each pair must be equal, or hold a 1",
           a.batch(), b.batch());
  }
  Matmul p{.batch = *batch,
           .m = a.rows(),
           .n = b.columns(),
           .k = a.columns(),
           .a = operand_of(0, a, *batch),
           .b = operand_of(1, b, *batch),
           .alpha = call.has("alpha") ? call.real("alpha") : 1,
           .y = {.row = b.columns(), .column = 1},
           .result_shape = *batch};
  if (call.inputs[0].rank() > 1) p.result_shape.push_back(p.m);
  if (call.inputs[1].rank() > 1) p.result_shape.push_back(p.n);
  return p;
}

void take_bias(const Call& call, Matmul& p) {
  expect_same_dtype(call, 0, 2);
  const std::string_view name = call.op->inputs[2].name;
  const Shape& c = call.inputs[2].shape;
  const Shape& result = p.result_shape;
  if (broadcast(c, result) != result) {
    refuse("{} is {}, which does not broadcast to the result's {}: each size must match or be 1",
           name, c, result);
  }
  if (call.inputs[1].rank() == 1)
    refuse("{} needs a {} with columns, not a vector", name, call.op->inputs[1].name);
  p.beta = call.has("beta") ? call.real("beta") : 1;
  if (p.beta == 0) return;
  const Shape strides = broadcast_strides(c, strides_of(c), result);
  p.bias =
      Strides{.row = call.inputs[0].rank() > 1 ? strides.end()[-2] : 0, .column = strides.back()};
  const Shape by_matrix(strides.begin(), strides.begin() + std::ssize(p.batch));
  if (std::ranges::count(by_matrix, 0) < std::ssize(by_matrix)) {
    p.bias_batch = simplify({.sizes = p.batch, .strides = {by_matrix}});
  }
}

void expect_matrix(const Call& call, std::size_t input) {
  if (call.inputs[input].rank() == 2) return;
  refuse("{} has shape {}; expected a matrix, with two axes{}", call.op->inputs[input].name,
         call.inputs[input].shape,
         input == 0 && call.op->attribute(kOpset) != nullptr
             ? text(", unless opset is {}", kOpsetOfBatchedGemm)
             : "");
}

}  // namespace

Matmul describe(const Call& call) {
  const bool gemm = call.op->name == "Gemm";
  if (gemm || call.op->name == "FusedGemm") {
    if (!call.has(kOpset) || call.integer(kOpset) < kOpsetOfBatchedGemm) expect_matrix(call, 0);
    expect_matrix(call, 1);
  }
  Matmul p = describe_matmul(call);
  // As in BLAS, a zero alpha hides NaN and Inf in what it scales.
  if (gemm && p.alpha == 0) p.k = 0;
  if (call.inputs.size() == 3) take_bias(call, p);
  if (call.has("activation")) p.activation = call.string("activation");
  p.activation_constants = elementwise::activation_constants(call);
  if (call.op->name == "GemmFastGelu") p.activation = "GeluTanh";
  return p;
}

}  // namespace wgk::matmul
