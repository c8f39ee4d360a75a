#pragma once

// Every call of the family, fused or not, is a chain of steps that one kernel computes.

#include <vector>

#include "ops/elementwise/functions.h"

namespace wgk::elementwise {

/// Values are numbered: the chain's inputs, then each step's result. The last one is the output.
struct Operation {
  const Function* function = nullptr;
  DType dtype = DType::float32;
  std::vector<std::size_t> operands;
  std::array<double, 2> constants{};
};

struct Chain {
  std::vector<DType> inputs;
  std::vector<Operation> steps;

  [[nodiscard]] DType dtype(std::size_t value) const {
    return value < inputs.size() ? inputs[value] : steps[value - inputs.size()].dtype;
  }
  /// Whether the step takes its function's `real` form, rather than `whole`.
  [[nodiscard]] bool on_reals(const Operation& step) const;

  /// Returns the number of the result.
  std::size_t add(std::string_view function, DType result, std::vector<std::size_t> operands,
                  std::array<double, 2> constants = {});
};

/// The dtypes that kernels hold as f32. They hold all others as 64 bits.
constexpr bool is_real(DType dtype) { return dtype == DType::float32 || dtype == DType::float16; }

/// No function takes bfloat16, so a call casts it.
constexpr DType computed_as(DType dtype) {
  return dtype == DType::bfloat16 ? DType::float32 : dtype;
}

/// Its inputs are the call's first ones, and all but for CastLike.
Chain chain_of(const Call& call);

/// The steps of a variadic call over `inputs`, which may be only some of the call's.
Chain variadic_chain(const Call& call, std::vector<DType> inputs, bool finish);

/// Whether its calls may be links of Elementwise.
bool is_link(const Op& op);

struct CheckedLink {
  Call call;
  /// One for each of the call's inputs, numbered as in a Link.
  std::vector<std::size_t> operands;
};

/// The contract of Elementwise: each link passes that of its own operator.
std::vector<CheckedLink> checked_links(const Call& call);

/// The statements of chain.wgsl's `compute`.
std::string steps_wgsl(const Chain& chain);
/// A function of the float `x`, whose constants are the uniforms `prefix`alpha and `prefix`beta.
std::string activation_wgsl(const Function& function, std::string_view prefix);

std::vector<TensorType> infer(const Call& call);
void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
/// How far float32 may take a chain's result, where each step passes on the errors before it.
Tolerance chain_rounding(const Call& call, Arrays inputs);
Sample sample(const Op& op, Rng& rng);
Sample sample_chain(const Op& op, Rng& rng);
Variant chain_variant();

}  // namespace wgk::elementwise
