#include <utility>

#include "binding/library.h"
#include "binding/values.h"
#include "core/text.h"

namespace wgk::web {
namespace {

val port_to_js(const Port& port) {
  val object = to_js(TensorType{.dtype = port.dtype, .shape = port.shape.value_or(Shape{})});
  object.set("name", port.name);
  if (!port.shape) object.delete_("shape");
  object.set("sizeNames", array_from(port.size_names, [](const std::string& name) {
               return name.empty() ? val::null() : val(name);
             }));
  return object;
}

graph::Observer observer_for(const val& profiler) {
  const auto notify = [profiler](const graph::Observed& step) {
    profiler.call<void>("name", *step.name, std::string(step.call->op->name));
  };
  const auto timer = [profiler](const std::function<double(int)>& time) {
    return time(profiler.call<int>("nextStep"));
  };
  return {notify, true, timer};
}

}  // namespace

val Library::add_model(std::string_view skimmed, const onnx::DataSource& source) {
  auto session =
      std::make_shared<onnx::Session>(engine_, onnx::load_network(skimmed, source, *engine_));
  val model = val::object();
  model.set("id", ++last_model_);
  model.set("inputs", array_from(session->inputs(), port_to_js));
  model.set("outputs", array_from(session->outputs(), port_to_js));
  models_.emplace(last_model_, std::move(session));
  return model;
}

void Library::release_model(Id model) { models_.erase(model); }

onnx::NamedValues Library::named_values(const val& entries) const {
  onnx::NamedValues named;
  for (const val& entry : emscripten::vecFromJSArray<val>(entries)) {
    named[entry[0].as<std::string>()] = tensor(entry[1].as<Id>());
  }
  return named;
}

Library::Id Library::start_run(Id model, const val& inputs, const val& outputs, const val& out,
                               const val& profiler) {
  Running running{.session = models_.at(model),
                  .request = {emscripten::vecFromJSArray<std::string>(outputs), named_values(out)}};
  if (!profiler.isUndefined()) running.request.observe = observer_for(profiler);
  running.run = running.session->start(named_values(inputs), running.request);
  runs_.emplace(++last_run_, std::move(running));
  return last_run_;
}

val Library::advance_run(Id run, const val& read) {
  const Running& running = runs_.at(run);
  std::vector<Array> elements;
  for (const Value& awaited : running.run->awaited()) {
    const val bytes = read[elements.size()];
    view_of(elements.emplace_back(awaited->type).bytes()).call<void>("set", bytes);
  }
  running.run->supply(std::move(elements));
  const bool finished = running.run->advance() == graph::Run::Pause::finished;
  const std::vector<Value> tensors =
      finished ? running.session->results(*running.run, running.request) : running.run->awaited();
  val pause = val::object();
  pause.set("finished", finished);
  pause.set("tensors", array_from(tensors, [&](const Value& value) { return keep(value); }));
  return pause;
}

void Library::end_run(Id run) { runs_.erase(run); }

}  // namespace wgk::web
