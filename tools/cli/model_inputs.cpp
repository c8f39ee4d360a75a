#include "model_inputs.h"

#include <algorithm>

#include "core/text.h"
#include "io/json.h"
#include "io/npy.h"

namespace wgk::cli {
namespace {

Array zeros(const Port& port, const Shape& shape) {
  return within(text("input \"{}\"", port.name), [&] {
    check_shape(shape);
    return Array({.dtype = port.dtype, .shape = shape});
  });
}

}  // namespace

std::pair<std::string, std::string> name_and_value(const std::string& pair, std::string_view form) {
  const std::size_t equals = pair.find('=');
  if (equals == std::string::npos || equals == 0) refuse("expected {}, not \"{}\"", form, pair);
  return {pair.substr(0, equals), pair.substr(equals + 1)};
}

NamedArrays given_arrays(const Arguments& arguments) {
  NamedArrays arrays;
  for (const std::string& pair : arguments.inputs) {
    const auto [name, file] = name_and_value(pair, "--in NAME=x.npy");
    if (!arrays.emplace(name, read_npy(file)).second) refuse("input {} is given twice", name);
  }
  return arrays;
}

NamedArrays arrays_or_zeros(const Arguments& arguments, const std::vector<Port>& inputs) {
  NamedArrays arrays = given_arrays(arguments);
  for (const std::string& pair : arguments.shapes) {
    const auto [name, sizes] = name_and_value(pair, "--shape NAME=2,128");
    const auto port = std::ranges::find(inputs, name, &Port::name);
    if (port == inputs.end()) {
      refuse("the model has no input \"{}\"; it takes {}", name, join(inputs, &Port::name));
    }
    const Json list =
        Json::parse(sizes.starts_with('[') ? sizes : "[" + sizes + "]", nullptr, false);
    if (list.is_discarded()) refuse("expected --shape NAME=2,128, not \"{}\"", pair);
    if (!arrays.emplace(name, zeros(*port, Field(list, "--shape " + name).integers())).second) {
      refuse("input {} is given twice", name);
    }
  }
  for (const Port& port : inputs) {
    if (arrays.contains(port.name)) continue;
    if (!port.shape || std::ranges::any_of(*port.shape, [](Int size) { return size < 0; })) {
      refuse("input \"{0}\" has sizes that vary; give --shape {0}=2,128 or --in {0}=x.npy",
             port.name);
    }
    arrays.emplace(port.name, zeros(port, *port.shape));
  }
  return arrays;
}

onnx::NamedValues uploaded(Engine& engine, const NamedArrays& arrays) {
  onnx::NamedValues values;
  for (const auto& [name, array] : arrays) values.emplace(name, engine.upload(array));
  return values;
}

}  // namespace wgk::cli
