#include "wgk/model.h"

#include "api/access.h"
#include "core/text.h"
#include "onnx/session.h"

namespace wgk {
namespace {

onnx::Session& session_of(const std::shared_ptr<onnx::Session>& session) {
  if (!session) refuse("this Model was moved from");
  return *session;
}

onnx::NamedValues named_values(const NamedTensors& tensors) {
  onnx::NamedValues values;
  for (const auto& [name, tensor] : tensors) values.emplace(name, TensorAccess::value(tensor));
  return values;
}

}  // namespace

const onnx::Session& ModelAccess::session(const Model& model) { return session_of(model.session_); }

Model::Model(const Device& device, const std::filesystem::path& file)
    : session_(onnx::open_model(DeviceAccess::engine(device), file)) {}

Model::Model(const Device& device, std::span<const std::byte> bytes, const DataFiles& data)
    : session_(onnx::open_model(DeviceAccess::engine(device), bytes, data)) {}

const std::vector<Port>& Model::inputs() const { return session_of(session_).inputs(); }
const std::vector<Port>& Model::outputs() const { return session_of(session_).outputs(); }

NamedTensors Model::run(const NamedTensors& inputs) const { return run(inputs, {}); }

NamedTensors Model::run(const NamedTensors& inputs, const Options& options) const {
  const std::vector<Value> values = session_of(session_).run(
      named_values(inputs), {options.outputs, named_values(options.out), options.poll});
  NamedTensors results;
  for (std::size_t i = 0; i < values.size(); ++i) {
    results.emplace(options.outputs.empty() ? outputs()[i].name : options.outputs[i],
                    TensorAccess::wrap(values[i]));
  }
  return results;
}

std::vector<NodeTime> Model::profile(const NamedTensors& inputs) const {
  return profile(inputs, {});
}

std::vector<NodeTime> Model::profile(const NamedTensors& inputs,
                                     const std::function<void()>& poll) const {
  return session_of(session_).profile(named_values(inputs), poll);
}

}  // namespace wgk
