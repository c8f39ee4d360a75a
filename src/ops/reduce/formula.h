#pragma once

#include "core/call.h"
#include "core/plan.h"

namespace wgk::reduce {

/// What a call's kernels compute, apart from how threads share the work.
struct Formula {
  /// How shaders see the input, the output, and scratch memory that holds partial results.
  DType input;
  DType output;
  DType scratch;
  /// The size of one partial result.
  Int partial_bytes = 4;
  bool has_subgroup_merge = true;
  /// A float32 product, which compensation.wgsl keeps unbiased.
  bool compensated = false;
  /// For reduce.wgsl, and the file that FORMULA names.
  Parameters parameters;
  std::vector<Uniform> uniforms;
};

Formula formula_of(const Call& call);

}  // namespace wgk::reduce
