#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "core/op.h"
#include "ops/registry.h"
#include "runtime/engine.h"
#include "wgk/error.h"

namespace wgk {

/// Whether `work` throws an Error of `kind` whose message holds `words`.
inline testing::AssertionResult throws(ErrorKind kind, std::string_view words,
                                       const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() == kind && std::string_view(error.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "it threw kind " << static_cast<int>(error.kind()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "it threw nothing";
}

inline testing::AssertionResult is_refused(std::string_view words,
                                           const std::function<void()>& work) {
  return throws(ErrorKind::invalid_argument, words, work);
}

/// An imagined device with every feature.
inline Capabilities large_card() {
  return {.name = "large card",
          .kind = AdapterKind::discrete,
          .limits = {.binding_bytes = 2 * kGiB,
                     .buffer_bytes = 64 * kGiB,
                     .storage_bindings = 64,
                     .workgroup_bytes = 48 * kKiB,
                     .workgroup_size = 1024},
          .f16 = true,
          .subgroups = true,
          .subgroup_size = 32,
          .packed_dot = true,
          .matrix = MatrixShape{.m = 16, .n = 16, .k = 16},
          .int8_matrix = MatrixShape{.m = 16, .n = 16, .k = 32}};
}

inline Call call_on_types(std::string_view op, const std::vector<TensorType>& inputs,
                          const Attributes& attributes = {}) {
  std::vector<Operand> operands;
  for (const TensorType& input : inputs) operands.push_back({.type = &input});
  return make_call(op_named(op), attributes, operands);
}

/// `size` float32 elements that count up from 0.
inline Value upload_ramp(Engine& engine, Int size) {
  Array ramp({.shape = {size}});
  for (Int i = 0; i < size; ++i) ramp.set_real(i, static_cast<double>(i));
  return engine.upload(ramp);
}

inline Value joined_to_itself(Engine& engine, const Value& x, const RunOptions& options = {}) {
  return engine.call(op_named("Concat"), {{"axis", Int{0}}}, std::vector{x, x}, options)[0];
}

}  // namespace wgk
