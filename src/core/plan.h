#pragma once

// A Plan is plain data: what to allocate and what to dispatch for one call on one device.

#include <concepts>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/numbers.h"
#include "wgk/types.h"

namespace wgk {

struct ShapedSlot;

/// One of the buffers of a call.
struct Slot {
  enum class Kind : std::uint8_t { input, output, scratch };
  Kind kind = Kind::input;
  std::size_t index = 0;
  Int bytes = 0;
  /// As the shader will see the elements.
  DType dtype = DType::float32;

  /// The same bytes as other elements.
  [[nodiscard]] Slot as(DType view) const {
    return {.kind = kind, .index = index, .bytes = bytes, .dtype = view};
  }
  [[nodiscard]] Int size() const { return ceil_div(bytes, static_cast<Int>(size_of(dtype))); }
  [[nodiscard]] ShapedSlot shaped(Shape shape) const;
};

/// The start of a slot as a tensor, which is what another operator takes.
struct ShapedSlot {
  Slot slot;
  Shape shape;
};

inline ShapedSlot Slot::shaped(Shape shape) const { return {*this, std::move(shape)}; }

/// How a shader indexes a tensor.
enum class Access : std::uint8_t {
  /// Anywhere. A written tensor gets `store`.
  element,
  /// Like `element`, but seldom four neighbours at once, so halves are best loaded alone.
  scattered,
  /// Groups of four start at multiples of four, so each can be one access. A written tensor gets
  /// `store4`.
  vec4,
  /// A written tensor of uint32 that threads compete for. See shader/atomic.wgsl.
  atomic,
};

inline Access vec4_if(bool aligned) { return aligned ? Access::vec4 : Access::element; }

/// A tensor as one shader sees it. shader/tensor.wgsl turns it into load and store functions.
struct Binding {
  std::string name;
  Slot slot;
  bool writes = false;
  Access access = Access::element;
  /// Written, and read as well.
  bool updates = false;
};

/// Template parameters. Each distinct set is another pipeline, so sizes are uniforms instead.
using Parameter = std::variant<Int, std::string, std::vector<Int>>;
using Parameters = std::map<std::string, Parameter, std::less<>>;

struct Uniform {
  std::string name;
  std::variant<std::uint32_t, float> value;
};

struct Dispatch {
  /// A path under src/ops. The shader defines `fn kernel(group: u32, local: u32)`.
  std::string shader;
  Int threads = 1;
  /// Any number: the runtime wraps them into a grid that the device allows.
  Int groups = 1;
  Int workgroup_bytes = 0;
  Parameters parameters;
  std::vector<Binding> bindings;
  std::vector<Uniform> uniforms;
  bool uses_subgroups = false;
  bool uses_matrices = false;
  /// Gives the shader `checked_index`, whose failures surface at the next read.
  bool checks_indices = false;

  Dispatch& set(std::string_view name, Parameter value);
  /// Most parameters are numbers. Without a Parameter to destroy, their callers are much smaller.
  template <std::integral Number>
  Dispatch& set(std::string_view name, Number value) {
    return set_number(name, static_cast<Int>(value));
  }
  Dispatch& set_number(std::string_view name, Int value);
  Dispatch& reads(std::string_view name, const Slot& slot, Access access = Access::element);
  Dispatch& writes(std::string_view name, const Slot& slot, Access access = Access::element);
  /// Gives both `load4` and `store4`, for a tensor of whole vec4s.
  Dispatch& updates(std::string_view name, const Slot& slot);
  /// A u32. Negative values wrap, so that adding one in a shader subtracts.
  Dispatch& uniform(std::string_view name, Int value);
  /// For one that every thread reads at once: it goes first, and brings the next into the cache.
  Dispatch& leading_uniform(std::string_view name, Int value);
  Dispatch& uniform_real(std::string_view name, double value);
  /// `name`0, `name`1 and so on.
  Dispatch& uniforms_for(std::string_view name, const std::vector<Int>& values);
};

using Tunables = std::map<std::string, Int, std::less<>>;

/// What to run in place of what the rules would pick. Empty leaves it all to the rules.
struct Choice {
  std::string variant;
  Tunables tunables;

  [[nodiscard]] bool empty() const { return variant.empty() && tunables.empty(); }
  bool operator==(const Choice&) const = default;
};

/// "tiled TILE_M=64 TILE_N=64"
std::string to_string(const Choice& choice);

struct Plan {
  /// The variant, and the value of each tunable that it read.
  Choice choice;
  std::vector<Int> scratch_bytes;
  std::vector<Dispatch> dispatches;
};

}  // namespace wgk
