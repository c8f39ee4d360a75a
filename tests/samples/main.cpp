// Usage: wgk_samples OP COUNT
// Prints an operator's random calls as JSON, one to a line, for tests that judge them elsewhere.

#include <iostream>

#include "../random_case.h"
#include "cases/workbench.h"
#include "core/text.h"
#include "ops/registry.h"

namespace wgk {
namespace {

/// Smaller calls show a wrong meaning just as well, and far sooner.
constexpr Int kMostElements = 20'000;

Json with_bytes(const Array& array) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  for (const std::byte byte : array.bytes()) {
    for (const std::byte half : {byte >> 4U, byte & std::byte{15}}) {
      hex += kDigits[std::to_integer<std::size_t>(half)];
    }
  }
  return {{"dtype", name_of(array.dtype())}, {"shape", array.shape()}, {"bytes", hex}};
}

Json described(const Case& source, const Call& call) {
  const std::vector<Array> arrays = inputs_of(source, call);
  Json json{{"attributes", Json::object()}, {"inputs", Json::array()}, {"bounds", Json::array()}};
  for (const auto& [name, value] : source.attributes) {
    const Attribute& checked = call.attributes.at(name);
    const auto* tensor = std::get_if<TensorAttribute>(&checked);
    json["attributes"][name] = tensor != nullptr ? with_bytes(to_array(*tensor)) : to_json(checked);
  }
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    json["inputs"][call.operand_index[i]] = with_bytes(arrays[i]);
  }
  for (const TensorType& output : call.outputs) {
    const std::optional<Tolerance> bound =
        default_tolerance(call, pointers_to(arrays), output.dtype);
    json["bounds"].push_back(bound ? Json{bound->absolute, bound->relative} : Json());
  }
  return json;
}

void print_samples(const Op& op, Int wanted) {
  const auto is_large = [](const TensorType& type) { return type.size() > kMostElements; };
  for (Int seed = 0, left = wanted; left > 0 && seed < 100 * wanted; ++seed) {
    const Case source = random_case(op, static_cast<std::uint64_t>(seed));
    const Call call = call_of(source);
    if (std::ranges::any_of(call.inputs, is_large) || std::ranges::any_of(call.outputs, is_large))
      continue;
    std::cout << described(source, call) << '\n';
    --left;
  }
}

}  // namespace
}  // namespace wgk

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv, argv + argc);
    wgk::print_samples(wgk::op_named(words.at(1)), std::stoll(words.at(2)));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
