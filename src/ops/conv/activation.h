#pragma once

// The function that ends a convolution. Unlike a matmul's, it may have constants.

#include <optional>
#include <string>

#include "core/op.h"
#include "core/plan.h"

namespace wgk::conv {

struct Activation {
  /// Clip, or a function of one float from the elementwise table. Empty for none.
  std::string name;
  /// Its constants, or Clip's bounds.
  double alpha = 0;
  double beta = 0;
};

/// From the attributes `activation` and `activation_params`, which it checks.
Activation activation_of(const Call& call);

/// Those two attributes for an elementwise call on one float tensor, if it can be an activation.
std::optional<Attributes> as_activation(const Call& call);

/// What activation.wgsl needs.
void set_activation(Dispatch& dispatch, const Activation& activation);

/// For the reference.
double activate(const Activation& activation, double x);

/// The bound on a result's error, where that on the activation's argument is `before`.
Tolerance after_activation(const Activation& activation, Tolerance before);

}  // namespace wgk::conv
