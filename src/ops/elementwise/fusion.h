#pragma once

// Elementwise calls inside other kernels: several as one, or one in another family's epilogue.

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/op.h"
#include "core/plan.h"

namespace wgk::elementwise {

/// Of one call of the operator Elementwise.
constexpr std::size_t kMostChainInputs = 32;
constexpr std::size_t kMostChainLinks = 64;

/// One call in a chain.
struct Link {
  const Op* op = nullptr;
  Attributes attributes;
  /// In the order of the operator's inputs; empty for one that is left out. The chain's inputs
  /// count first, then each link's result.
  std::vector<std::optional<std::size_t>> operands;
};

/// Whether such a call may be a Link, whatever its shapes. An empty dtype leaves an input out.
bool can_fuse(const Op& op, const Attributes& attributes,
              std::span<const std::optional<DType>> dtypes);

/// The attributes of an Elementwise call that gives the last link's result, to which every input
/// and link must contribute. They hold for any shapes. Float16 results stay float32 between links,
/// unless cast.
///
/// `links` reads "Mul(0, 1) Elu(2, alpha=$0) Clip(3, _, 1)", where $0 is the first of `constants`.
Attributes chain_attributes(std::span<const Link> links);

/// For a function of one float that has no constants, such as "Relu" or "GeluTanh"; else empty.
std::string_view activation_name(const Call& call);

/// Of a function such as LeakyRelu.
using ActivationConstants = std::array<double, 2>;

/// Those of the call's `activation`, from attributes such as activation_alpha or by default. It
/// refuses all but functions of one float.
ActivationConstants activation_constants(const Call& call);

/// What shader/lib/activation.wgsl needs. An empty name leaves values as they are.
void set_activation(Dispatch& dispatch, std::string_view name, ActivationConstants constants = {});

/// Refuses a name that activation_name would never give.
void check_activation(std::string_view name);

/// The bound on a result's error, where that on the activation's argument is `before`.
Tolerance after_activation(std::string_view name, Tolerance before);

/// The reference for the same, which also starts from `x` rounded to float32.
double activate(std::string_view name, double x, ActivationConstants constants = {});

}  // namespace wgk::elementwise
