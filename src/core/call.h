#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/array.h"
#include "core/shape.h"

namespace wgk {

struct Op;

/// A call that passed its operator's contract.
struct Call {
  const Op* op = nullptr;
  /// With defaults filled in, and inputs that count as attributes moved here.
  Attributes attributes;
  std::vector<TensorType> inputs;
  std::vector<TensorType> outputs;
  /// For each of `inputs`, which of the caller's operands it is.
  std::vector<std::size_t> operand_index;
  /// See make_call.
  bool for_reference = false;

  /// Whether it is among the operator's dtypes.
  [[nodiscard]] bool takes(DType dtype) const;
  /// Every output is empty, so there is nothing to compute, and no count to check.
  [[nodiscard]] bool yields_nothing() const;

  [[nodiscard]] bool has(std::string_view name) const { return attributes.contains(name); }
  [[nodiscard]] Int integer(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const { return integer(name) != 0; }
  [[nodiscard]] double real(std::string_view name) const;
  [[nodiscard]] const std::vector<Int>& integers(std::string_view name) const;
  [[nodiscard]] const std::vector<double>& reals(std::string_view name) const;
  [[nodiscard]] const std::string& string(std::string_view name) const;
  [[nodiscard]] Array tensor(std::string_view name) const;

  /// Which of `inputs` the contract calls `name`. Empty where it is left out.
  [[nodiscard]] std::optional<std::size_t> input_named(std::string_view name) const;
};

/// One input as the caller has it.
struct Operand {
  /// Null for an optional input that is left out.
  const TensorType* type = nullptr;
  /// The elements, where the host knows them.
  const Array* values = nullptr;
};

/// Checks a call against its contract. Errors start with the operator's name.
/// A call that only the reference will see may also have float64 in the place of float32.
Call make_call(const Op& op, const Attributes& attributes, std::span<const Operand> operands,
               bool for_reference = false);

/// The same as make_call, but in place and far cheaper, for operands that differ from the call's
/// only in their sizes and elements. Gives whether the call has changed. After an error, it is good
/// only for another try.
bool resize_call(Call& call, std::span<const Operand> operands);

/// Refuses an attribute that the operator lacks, or a value of the wrong kind.
void check_attributes(const Op& op, const Attributes& attributes);

/// Where each named input belongs: a name that the contract knows, in any letter case, takes its
/// own place, and the others fill the free places in order.
std::vector<std::size_t> input_positions(const Op& op, std::span<const std::string> names);

std::string to_string(const Attribute& attribute);

}  // namespace wgk
