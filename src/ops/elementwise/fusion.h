#pragma once

// Elementwise calls inside other kernels: several as one, or one in another family's epilogue.

#include <span>
#include <string_view>
#include <vector>

#include "core/call.h"
#include "core/plan.h"

namespace wgk::elementwise {

/// Whether the call may be a Link.
bool can_fuse(const Call& call);

struct Link {
  const Call* call = nullptr;
  /// One for each of the call's inputs. The chain's inputs count first, then each link's result.
  std::vector<std::size_t> operands;
};

/// One call that gives the last link's result, to which every input and link must contribute. Its
/// operator is not in the registry. Float16 results stay float32 between links, unless cast.
Call fuse(std::span<const TensorType> inputs, std::span<const Link> links);

/// For a function of one float that has no constants, such as "Relu" or "GeluTanh"; else empty.
std::string_view activation_name(const Call& call);

/// What shader/lib/activation.wgsl needs. An empty name leaves values as they are.
void set_activation(Dispatch& dispatch, std::string_view name);

/// The reference for the same.
double activate(std::string_view name, double x);

}  // namespace wgk::elementwise
