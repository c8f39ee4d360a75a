#pragma once

// What an operator is. Everything here is data or a pure function: nothing touches a device.

#include <concepts>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/call.h"
#include "core/capabilities.h"

namespace wgk {

class Rng;
class Planner;

constexpr Int kMaxHostValues = 1024;

/// Whether the host keeps a copy of what it uploads, to serve as an attribute input: a single
/// number, or a list of at most kMaxHostValues integers.
bool stays_on_host(const TensorType& type);

/// The attribute of an operator with optional outputs: how many to give, from the first on.
constexpr std::string_view kOutputCount = "num_outputs";
/// The last input of an operator whose output's size depends on the data. See Op::counter.
constexpr std::string_view kCount = "count";
/// The attribute of an operator whose meaning changed between ONNX's operator sets.
constexpr std::string_view kOpset = "opset";

constexpr std::string_view kOnnx = "ai.onnx";
constexpr std::string_view kMicrosoft = "com.microsoft";
/// Of counters, and the operators that graphs fuse their calls into. They have no function in any
/// language.
constexpr std::string_view kWgk = "wgk";

/// The operator sets of its domain that an operator serves, both ends included.
struct Opsets {
  Int first = 1;
  Int last = std::numeric_limits<Int>::max();
};

/// An operator's function in each language. The registry fills in those that are left empty:
/// arg_max in Python, the same in C++, and argMax in JavaScript.
struct Spelling {
  std::string python;
  std::string cpp;
  std::string javascript;
};

enum class InputKind : std::uint8_t {
  required,
  optional,
  /// One or more; only the last input.
  variadic,
  /// A small tensor that decides shapes. It becomes the attribute of the same name.
  attribute,
};

struct InputSpec {
  std::string_view name;
  InputKind kind = InputKind::required;
  /// The call changes this tensor in place, so no graph may fold it, merge it with a twin or move
  /// it past a reader. PagedAttention and some operators of kWgk do that.
  bool updated = false;
};

enum class AttributeKind : std::uint8_t {
  integer,
  flag,
  real,
  integers,
  string,
  reals,
  tensor,
  /// Given by its name or by ONNX's number, and kept as its name.
  dtype
};

struct AttributeSpec {
  std::string_view name;
  AttributeKind kind = AttributeKind::integer;
  std::optional<Attribute> fallback;
  bool required = false;
};

/// An element passes within absolute + relative * |expected|.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

/// The values that make a good test of one input.
struct Distribution {
  /// `varied` mixes ordinary numbers with whole ones, halves, and the very large and small.
  /// `positions` are indices that never count from the end.
  enum class Kind : std::uint8_t { bits, numbers, factors, indices, positions, varied, positive };
  Kind kind = Kind::bits;
  /// For indices and positions, the size of the axis. For factors, how many are multiplied. For
  /// float numbers, their largest magnitude, if not 1.
  Int size = 0;
  /// The operator leaves open how far a NaN or an infinity in this input spreads.
  bool finite = false;
  /// Replaces `kind` for an input with a structure or a range of its own, such as running totals.
  /// Gives an element from its index and a random number in [0, 1).
  std::function<double(Int index, double draw)> element;
};

/// A random valid call, less its data.
struct Sample {
  Attributes attributes;
  std::vector<TensorType> inputs;
  /// The positions of the optional inputs that `inputs` passes over.
  std::vector<Int> left_out;
};

/// What a variant says of a call.
struct Verdict {
  enum class Fit : std::uint8_t { cannot, could, should };
  Fit fit = Fit::should;
  std::string reason;

  static Verdict cannot(std::string why) { return {.fit = Fit::cannot, .reason = std::move(why)}; }
  /// Correct, but the rules expect another to be faster.
  static Verdict could(std::string why) { return {.fit = Fit::could, .reason = std::move(why)}; }
  static Verdict should() { return {}; }
  static Verdict always(const Call& /*call*/, const Capabilities& /*device*/) { return {}; }
};

struct Tunable {
  std::string_view name;
  std::vector<Int> values;
};

struct Variant {
  std::string_view name;
  std::string_view summary;
  std::vector<Tunable> tunables;
  /// Left out for a variant that takes every call.
  std::function<Verdict(const Call&, const Capabilities&)> judge = Verdict::always;
  std::function<void(Planner&)> plan;
};

/// Where an operator's outputs come from.
enum class Origin : std::uint8_t {
  kernels,
  /// The output is the first input's buffer under another shape.
  view,
  /// The Call alone decides them: the reference reads no input, and its results are uploaded.
  host,
};

/// False in the library for browsers, which neither tests nor times operators. It is settled when
/// a module is linked, which then drops the code that only the tools call.
#ifdef __EMSCRIPTEN__
extern const bool kHasTools;
#else
constexpr bool kHasTools = true;
#endif

/// A pointer to a function that stays null without the tools.
template <class Function>
class ForTools {
 public:
  // NOLINTBEGIN(google-explicit-constructor): it stands in for a plain pointer
  template <std::convertible_to<Function*> Given = std::nullptr_t>
  [[gnu::always_inline]] ForTools(Given given = nullptr)
      : function_(kHasTools ? static_cast<Function*>(given) : nullptr) {}
  operator Function*() const { return function_; }
  // NOLINTEND(google-explicit-constructor)

 private:
  Function* function_;
};

using Reference = void(const Call&, Arrays inputs, std::span<Array> outputs);

struct Op {
  /// Unique, and what users call it everywhere. Where ONNX has an operator of the same name, it
  /// starts with the domain: "com.microsoft.Attention". An old form that needs an Op of its own
  /// ends with its first operator set, as "Resize-10" would, and has no function.
  std::string_view name;
  std::string_view domain = kOnnx;
  /// A second domain that has the very same operator.
  std::string_view also_in;
  Opsets opsets;
  Spelling spelling;
  /// The folder under src/ops that holds its shaders.
  std::string_view family;
  std::vector<InputSpec> inputs;
  /// ONNX's names. An op with any number of outputs names one.
  std::vector<std::string_view> outputs;
  std::vector<AttributeSpec> attributes;
  /// An attribute with an entry for each output, which stands in for kOutputCount when given.
  std::string_view lists_outputs;
  /// Where the data decides the output's size: an operator that takes the same tensors and
  /// attributes, and gives kCount as an int64 scalar. Kernels must check the count that they get.
  std::string_view counter;
  /// Of the first input, or with none, of the output.
  std::vector<DType> dtypes;
  Origin origin = Origin::kernels;

  /// The contract: refuses the call, or gives its outputs.
  std::vector<TensorType> (*infer)(const Call&) = nullptr;
  /// The oracle, and the fallback where there is no adapter. It shares nothing with the kernels.
  /// After the outputs comes a copy of each updated input, for it to change.
  Reference* reference = nullptr;
  /// How far float32 arithmetic may take a result from the reference's. Null: it moves bits.
  ForTools<Tolerance(const Call&, Arrays inputs)> rounding;
  /// For an op that arithmetic may bound, rather than memory: how many operations a call takes.
  double (*flops)(const Call&) = nullptr;
  /// One element of the first output, for benchmarks too large for the whole reference.
  ForTools<double(const Call&, Arrays inputs, Int index)> reference_at;

  ForTools<Sample(const Op&, Rng&)> sample;
  /// Null: any bits will do for every input.
  ForTools<Distribution(const Call&, std::size_t input)> distribution;

  /// The first that `should` run wins; failing that, the first that `could`.
  std::vector<Variant> variants;

  /// Null where it has none of that name.
  [[nodiscard]] const AttributeSpec* attribute(std::string_view called) const;
  /// What a node of a model calls it: `name` with no domain or operator set.
  [[nodiscard]] std::string_view node_type() const;
  /// Whether the languages have a function for it, besides the call by name.
  [[nodiscard]] bool has_function() const;
  /// Whether that function gives a list of tensors, rather than the first output.
  [[nodiscard]] bool gives_list() const;
};

/// Refuses unless inputs `a` and `b` have one dtype.
void expect_same_dtype(const Call& call, std::size_t a, std::size_t b);

/// Throws the one message for an index outside its axis, on any device.
[[noreturn]] void refuse_index(std::string_view op, Int index, Int size);

/// The same for an index that may not count from the end.
[[noreturn]] void refuse_position(std::string_view op, Int position, Int size);

/// Likewise for a kCount that is not what the operator's counter finds.
[[noreturn]] void refuse_count(std::string_view op, Int given, Int found);

/// Which of the call's inputs it changes in place.
std::vector<std::size_t> updated_inputs(const Call& call);

/// Runs the reference. Gives the outputs, and then the new contents of the updated inputs.
std::vector<Array> evaluate(const Call& call, Arrays inputs);

std::string output_name(const Call& call, std::size_t index);

}  // namespace wgk
