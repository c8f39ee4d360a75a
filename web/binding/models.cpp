#include <deque>

#include "binding/library.h"
#include "binding/values.h"

namespace wgk::web {
namespace {

std::vector<std::byte> copy_of(const val& bytes) {
  std::vector<std::byte> copy(bytes["length"].as<std::size_t>());
  view_of(copy).call<void>("set", bytes);
  return copy;
}

val port_to_js(const Port& port) {
  val object = to_js(TensorType{.dtype = port.dtype, .shape = port.shape.value_or(Shape{})});
  object.set("name", port.name);
  if (!port.shape) object.delete_("shape");
  return object;
}

}  // namespace

val Library::load_model(const val& bytes, const val& data) {
  std::deque<std::vector<std::byte>> contents;
  DataFiles files;
  for (const val& file : emscripten::vecFromJSArray<val>(data)) {
    files[file[0].as<std::string>()] = contents.emplace_back(copy_of(file[1]));
  }
  auto session = onnx::open_model(engine_, copy_of(bytes), files);
  val model = val::object();
  model.set("id", ++last_model_);
  model.set("inputs", array_from(session->inputs(), port_to_js));
  model.set("outputs", array_from(session->outputs(), port_to_js));
  models_.emplace(last_model_, std::move(session));
  return model;
}

val Library::run_model(Id model, const val& inputs) {
  onnx::NamedValues named;
  for (const val& input : emscripten::vecFromJSArray<val>(inputs)) {
    named[input[0].as<std::string>()] = tensors_.at(input[1].as<Id>());
  }
  return array_from(models_.at(model)->run(named), [&](const Value& value) { return keep(value); });
}

void Library::release_model(Id model) { models_.erase(model); }

}  // namespace wgk::web
