#pragma once

// Inputs by the contract's names, for operators with many optional ones.

#include <optional>
#include <string_view>

#include "core/planner.h"
#include "core/text.h"

namespace wgk {

/// Each of these gives nothing for an input that is left out.
inline const TensorType* type_named(const Call& call, std::string_view name) {
  const std::optional<std::size_t> input = call.input_named(name);
  return input ? &call.inputs[*input] : nullptr;
}

inline const Array* array_named(const Call& call, Arrays inputs, std::string_view name) {
  const std::optional<std::size_t> input = call.input_named(name);
  return input ? inputs[*input] : nullptr;
}

inline std::optional<Slot> slot_named(const Planner& planner, std::string_view name) {
  const std::optional<std::size_t> input = planner.call().input_named(name);
  return input ? std::optional(planner.input(*input)) : std::nullopt;
}

/// The contract's name for one of the call's inputs.
inline std::string_view input_name(const Call& call, std::size_t input) {
  return call.op->inputs[call.operand_index[input]].name;
}

/// Refuses the input `name`, where it is given, unless it is of this type.
inline void expect_type(const Call& call, std::string_view name, const TensorType& expected) {
  const TensorType* type = type_named(call, name);
  if (type == nullptr || *type == expected) return;
  refuse("{} is {} {}; expected {} {}", name, type->dtype, type->shape, expected.dtype,
         expected.shape);
}

/// Refuses one of two inputs without the other. Returns whether they are given.
inline bool given_together(const Call& call, std::string_view a, std::string_view b) {
  const bool given = call.input_named(a).has_value();
  if (given != call.input_named(b).has_value()) {
    refuse("{} is given without {}; expected both or neither", given ? a : b, given ? b : a);
  }
  return given;
}

/// For samplers: adds an optional input, or notes that it is left out.
inline void add_input(Sample& sample, bool given, const TensorType& type) {
  if (given) {
    sample.inputs.push_back(type);
  } else {
    sample.left_out.push_back(std::ssize(sample.inputs) + std::ssize(sample.left_out));
  }
}

}  // namespace wgk
