// Usage: wgk_case_call FILE NAME
// Prints a case's call as a line of JSON, and then the bytes of its inputs. So a peer is timed on
// the very values that wgk is, and needs no reader of case files.

#include <algorithm>
#include <iostream>

#include "cases/workbench.h"
#include "core/text.h"

namespace wgk {
namespace {

void print_call(const Case& source) {
  if (!source.problem.empty()) refuse("{}", source.problem);
  const Call call = call_of(source);
  Json json{{"attrs", Json::object()}, {"inputs", Json::array()}, {"outputs", Json::array()}};
  for (const auto& [name, value] : call.attributes) {
    const bool is_default = call.op->attribute(name)->fallback == value;
    if (source.attributes.contains(name) || !is_default) json["attrs"][name] = to_json(value);
  }
  const auto described = [](const TensorType& type) {
    return Json{{"dtype", name_of(type.dtype)}, {"shape", type.shape}};
  };
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    json["inputs"][call.operand_index[i]] = described(call.inputs[i]);
  }
  for (const TensorType& output : call.outputs) json["outputs"].push_back(described(output));
  std::cout << json << '\n' << std::flush;
  for (const Array& array : inputs_of(source, call)) {
    if (std::fwrite(array.bytes().data(), 1, array.bytes().size(), stdout) < array.bytes().size()) {
      refuse("the inputs could not be written");
    }
  }
}

}  // namespace
}  // namespace wgk

int main(int count, char** words) try {
  using namespace wgk;
  const std::vector<std::string> arguments(words, words + count);
  if (count != 3) refuse("usage: wgk_case_call FILE NAME");
  const std::vector<Case> cases = read_cases(arguments[1]);
  const auto found = std::ranges::find(cases, arguments[2], &Case::name);
  if (found == cases.end()) refuse("{} has no case \"{}\"", arguments[1], arguments[2]);
  print_call(*found);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
