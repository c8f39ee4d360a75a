#include <algorithm>

#include "io/npy.h"
#include "ops/registry.h"
#include "output.h"
#include "selection.h"

namespace wgk::cli {
namespace {

std::pair<std::string, std::string> name_and_value(const std::string& pair, std::string_view form) {
  const std::size_t equals = pair.find('=');
  if (equals == std::string::npos || equals == 0) refuse("expected {}, not \"{}\"", form, pair);
  return {pair.substr(0, equals), pair.substr(equals + 1)};
}

/// What is no number, flag or list is text, which the contract then takes or refuses by name.
Attribute attribute_value(const std::string& name, const std::string& value) {
  const bool bare_list =
      !value.starts_with('[') && (value.empty() || value.find(',') != std::string::npos);
  const Json json = Json::parse(bare_list ? "[" + value + "]" : value, nullptr, false);
  return json.is_discarded() ? Attribute(value) : attribute_from(Field(json, "attribute " + name));
}

Attributes attributes_of(const Arguments& arguments) {
  Attributes attributes;
  for (const std::string& pair : arguments.attributes) {
    const auto [name, value] = name_and_value(pair, "--attr NAME=VALUE");
    if (!attributes.emplace(name, attribute_value(name, value)).second) {
      refuse("attribute {} is given twice", name);
    }
  }
  return attributes;
}

std::vector<Value> operands_of(const Arguments& arguments, const Op& op, Engine& engine) {
  std::vector<std::string> names;
  std::vector<Value> written;
  for (const std::string& pair : arguments.inputs) {
    const auto [name, file] = name_and_value(pair, "--in NAME=x.npy");
    names.push_back(name);
    written.push_back(engine.upload(read_npy(file)));
  }
  std::vector<Value> operands;
  const std::vector<std::size_t> positions = input_positions(op, names);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    operands.resize(std::max(operands.size(), positions[i] + 1));
    operands[positions[i]] = written[i];
  }
  return operands;
}

}  // namespace

Exit run(const Arguments& arguments) {
  const Op* op = &op_named(arguments.op);
  const Attributes attributes = attributes_of(arguments);
  const Choice choice = single_choice(runner_options(arguments, {&op, 1}));
  const std::shared_ptr<Engine> engine = open_device(arguments);
  const std::vector<Value> outputs =
      engine->call(*op, attributes, operands_of(arguments, *op, *engine), {.choice = choice});

  const Call named{.op = op, .outputs = std::vector<TensorType>(outputs.size())};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Array array = engine->download(*outputs[i]);
    const Path file = Path(arguments.out) / (output_name(named, i) + ".npy");
    within(file.string(), [&] { write_file(file, to_npy(array)); });
    say("{}: {} {}", file.string(), array.dtype(), array.shape());
  }
  return Exit::ok;
}

}  // namespace wgk::cli
