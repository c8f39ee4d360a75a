// Pack and Unpack go from one base to another by way of single bits. They work on
// [outer, length, inner], where the middle axis is the packed one.

#include <bit>
#include <limits>
#include <utility>

#include "core/text.h"
#include "onnx/expansions.h"

namespace wgk::onnx {
namespace {

/// So many digits of one radix make a number.
struct Digits {
  Int radix;
  Int count;
};

class Repacker {
 public:
  explicit Repacker(Expander& e) : e_(&e), axis_(e.settings().integer("axis")) {
    const Call& settings = e.settings();
    const bool by_bits = settings.has("bits");
    if (by_bits == settings.has("radix") || by_bits == settings.has("group_size")) {
      refuse("expected either bits, or both radix and group_size");
    }
    if (axis_ < -kMaxRank || axis_ >= kMaxRank) refuse("axis is {}, which no tensor has", axis_);
    group_ = by_bits ? Digits{Int{1} << within_range("bits", 1, 8), 1}
                     : Digits{within_range("radix", 2, 256), within_range("group_size", 1, 62)};
    Int values = 1;
    for (Int i = 0; i < group_.count; ++i) {
      if (values > std::numeric_limits<Int>::max() / group_.radix) {
        refuse("{} digits of radix {} pass the limit of 63 bits", group_.count, group_.radix);
      }
      values *= group_.radix;
    }
    group_bits_ = {2, Int(std::bit_width(static_cast<std::uint64_t>(values - 1)))};
    dtype_ = group_bits_.count > 32 ? DType::uint64 : DType::uint32;
    before_ = e.sizes(e.input(0), 0, axis_);
    after_ = e.sizes(e.input(0), axis_ == -1 ? kMaxRank : axis_ + 1);
    outer_ = e.call("ReduceProd", {before_});
    inner_ = e.call("ReduceProd", {after_});
  }

  ValueId pack() {
    const std::string& type = e_->settings().string("output_type");
    if (type != "uint8" && type != "uint32") {
      refuse("output_type is {}; expected uint8 or uint32", type);
    }
    const ValueId bits = digits_of(numbers_of(rows(), group_), powers(group_bits_));
    return result(numbers_of(bits, {2, type == "uint8" ? 8 : 32}), type);
  }

  ValueId unpack() {
    // Only the dtype tells a word's size: its largest value has 8 or 32 bits.
    const ValueId largest =
        e_->call("BitwiseNot", {e_->call("CastLike", {e_->integer(0), e_->input(0)})});
    const ValueId is_byte =
        e_->call("Equal", {e_->call("Cast", {largest}, {{"to", "int64"}}), e_->integer(255)});
    const ValueId word_bits = e_->call("Where", {is_byte, e_->integers({8}), e_->integers({32})});
    const ValueId groups =
        numbers_of(digits_of(rows(), first(powers({2, 32}), word_bits, 0)), group_bits_);
    const ValueId count = e_->reshaped(e_->input(1), {e_->integers({1})});
    const ValueId codes = first(digits_of(groups, powers(group_), group_.radix), count, 1);
    return result(e_->reshaped(codes, {outer_, count, inner_}), "uint8");
  }

 private:
  [[nodiscard]] Int within_range(std::string_view name, Int least, Int most) const {
    const Int value = e_->settings().integer(name);
    if (value < least || value > most)
      refuse("{} is {}; expected {} to {}", name, value, least, most);
    return value;
  }

  ValueId rows() {
    const ValueId x = e_->call("Cast", {e_->input(0)}, {{"to", std::string(name_of(dtype_))}});
    return e_->reshaped(x, {outer_, e_->size(x, axis_), inner_});
  }

  ValueId result(ValueId rows, const std::string& dtype) {
    return e_->reshaped(e_->call("Cast", {rows}, {{"to", dtype}}),
                        {before_, e_->size(rows, 1), after_});
  }

  ValueId first(ValueId x, ValueId count, Int axis) {
    return e_->call("Slice", {x, e_->integers({0}), count, e_->integers({axis})});
  }

  /// A column of each digit's worth.
  ValueId powers(Digits digits) {
    Array column({.dtype = dtype_, .shape = {digits.count, 1}});
    column.set_integer(0, 1);
    for (Int i = 1; i < digits.count; ++i)
      column.set_integer(i, column.integer(i - 1) * digits.radix);
    return e_->constant(std::move(column));
  }

  /// The lowest digit comes first.
  ValueId digits_of(ValueId numbers, ValueId worths, Int radix = 2) {
    const ValueId spread = e_->call("Unsqueeze", {numbers}, {{"axes", Shape{2}}});
    const ValueId digits =
        e_->call("Mod", {e_->call("Div", {spread, worths}), e_->scalar(dtype_, double(radix))});
    const ValueId length = e_->call("Mul", {e_->size(numbers, 1), e_->size(worths, 0)});
    return e_->reshaped(digits, {outer_, length, inner_});
  }

  /// Zeros complete the last number.
  ValueId numbers_of(ValueId x, Digits digits) {
    const ValueId each = e_->integers({digits.count});
    const ValueId lacking = e_->call("Mod", {e_->call("Neg", {e_->size(x, 1)}), each});
    const ValueId zeros =
        e_->call("Expand", {e_->scalar(dtype_, 0), e_->joined({outer_, lacking, inner_})});
    const ValueId whole = e_->call("Concat", {x, zeros}, {{"axis", Int{1}}});
    const ValueId grouped =
        e_->reshaped(whole, {outer_, e_->call("Div", {e_->size(whole, 1), each}), each, inner_});
    return e_->call("ReduceSum", {e_->call("Mul", {grouped, powers(digits)})},
                    {{"axes", Shape{2}}, {"keepdims", Int{0}}});
  }

  Expander* e_;
  Int axis_;
  Digits group_{};
  Digits group_bits_{};
  DType dtype_ = DType::uint32;
  /// The sizes on each side of the axis, and their products.
  ValueId before_ = kNoValue;
  ValueId after_ = kNoValue;
  ValueId outer_ = kNoValue;
  ValueId inner_ = kNoValue;
};

}  // namespace

std::vector<Expansion> packing_expansions() {
  const std::vector<AttributeSpec> of_unpack{
      {"axis", AttributeKind::integer, Int{-1}}, {"bits"}, {"radix"}, {"group_size"}};
  std::vector<AttributeSpec> of_pack = of_unpack;
  of_pack.push_back({"output_type", AttributeKind::dtype, std::string("uint8")});
  return {{"Pack", {{"X"}}, of_pack, [](Expander& e) { return std::vector{Repacker(e).pack()}; }},
          {"Unpack", {{"X"}, {"count"}}, of_unpack, [](Expander& e) {
             return std::vector{Repacker(e).unpack()};
           }}};
}

}  // namespace wgk::onnx
