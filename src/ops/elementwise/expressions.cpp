// Spells a chain's steps as WGSL, one line for each value.

#include "core/dtype.h"
#include "core/text.h"
#include "ops/elementwise/chain.h"

namespace wgk::elementwise {
namespace {

/// The arguments that tell whole.wgsl and cast.wgsl an integer dtype.
std::string width_of(DType dtype) {
  return text("{}u, {}", bits_of(dtype), is_signed_integer(dtype));
}

std::string widened(const std::string& element, DType dtype) {
  if (is_real(dtype) || size_of(dtype) == 8) return element;
  if (dtype == DType::boolean) return text("whole_truth({} != 0u)", element);
  return is_signed_integer(dtype) ? text("whole_of({})", element) : text("vec2u({}, 0u)", element);
}

std::string cast_form(DType from, DType to) {
  if (is_real(from) && is_real(to)) return to == DType::float16 ? "round_to_half($a)" : "$a";
  if (!is_float(from) && !is_float(to) && to != DType::boolean) return "$a";
  if (from == DType::bfloat16 && to == DType::float32) return "real_from($a.x << 16u)";
  if (is_real(from) && to == DType::bfloat16) return "round_to_bfloat16($a)";
  // Every float holds these exactly.
  if (size_of(from) == 1 && is_real(to)) return "f32(i32($a.x))";
  std::string exact = is_real(from) ? "exact_real($a)" : "exact_whole($a, $has_sign)";
  if (from == DType::float64) exact = "exact_float($a, 52u, 11u)";
  if (from == DType::bfloat16) exact = "exact_float($a, 7u, 8u)";
  // ONNX's tests expect the low bits, where a wider dtype saturates.
  if (is_sub_byte(to)) to = DType::int32;
  return is_float(to) || to == DType::boolean ? text("to_{}({})", to, exact)
                                              : text("to_whole({}, {})", exact, width_of(to));
}

std::string form_of(const Chain& chain, const Operation& step) {
  const Function& function = *step.function;
  if (function.name == "Cast") return cast_form(chain.dtype(step.operands[0]), step.dtype);
  const std::string form(chain.on_reals(step) ? function.real.wgsl : function.whole.wgsl);
  const bool tests = function.signature != nullptr && function.signature->tests;
  return tests ? text("whole_truth({})", form) : form;
}

/// `form` of the table, with each $name replaced by `value(name)`.
template <class Value>
std::string filled(std::string_view form, Value value) {
  std::string wgsl;
  for (std::size_t at = form.find('$'); at != std::string_view::npos; at = form.find('$')) {
    std::size_t end = at + 1;
    while (end < form.size() && (form[end] == '_' || (form[end] >= 'a' && form[end] <= 'z'))) ++end;
    wgsl.append(form.substr(0, at)).append(value(form.substr(at + 1, end - at - 1)));
    form.remove_prefix(end);
  }
  return wgsl.append(form);
}

std::string expression(const Chain& chain, std::size_t index) {
  const Operation& step = chain.steps[index];
  const std::string wgsl = filled(form_of(chain, step), [&](std::string_view name) -> std::string {
    if (name == "alpha" || name == "beta") return "u." + std::string(name) + std::to_string(index);
    if (name != "has_sign") return "v" + std::to_string(step.operands.at(name[0] - 'a'));
    return is_signed_integer(chain.dtype(step.operands[0])) ? "true" : "false";
  });
  // So that the next step starts from this one's rounded result, as it would in its own kernel.
  const bool is_passed_on = index + 1 < chain.steps.size() && !step.operands.empty();
  if (is_real(step.dtype) && is_passed_on) return "opaque(" + wgsl + ", u.zero)";
  const bool narrow =
      !is_float(step.dtype) && step.dtype != DType::boolean && size_of(step.dtype) < 8;
  return narrow ? text("whole_wrap({}, {})", wgsl, width_of(step.dtype)) : wgsl;
}

}  // namespace

std::string activation_wgsl(const Function& function, std::string_view prefix) {
  return filled(function.real.wgsl, [&](std::string_view name) {
    return name == "a" ? "x" : text("u.{}{}", prefix, name);
  });
}

std::string steps_wgsl(const Chain& chain) {
  const std::size_t inputs = chain.inputs.size();
  const std::size_t last = inputs + chain.steps.size() - 1;
  std::string wgsl;
  for (std::size_t i = 0; i <= last; ++i) {
    const std::string number = std::to_string(i);
    wgsl.append("  let v").append(number).append(" = ");
    wgsl.append(i < inputs ? widened("x" + number, chain.inputs[i])
                           : expression(chain, i - inputs));
    wgsl.append(";\n");
  }
  const bool as_it_is = is_real(chain.dtype(last)) || size_of(chain.dtype(last)) == 8;
  return wgsl + (as_it_is ? text("  return v{};", last) : text("  return Element_y(v{}.x);", last));
}

}  // namespace wgk::elementwise
