#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "wgk/device.h"
#include "wgk/tensor.h"
#include "wgk/types.h"

namespace wgk {

namespace onnx {
class Session;
}

/// An input or an output, as the model declares it.
struct Port {
  std::string name;
  DType dtype = DType::float32;
  /// With -1 for a size that may vary. Empty where even the rank is left open.
  std::optional<Shape> shape;
};

/// The device's time for one node, with the nodes that were fused into it.
struct NodeTime {
  std::string name;
  std::string op;
  double microseconds = 0;
};

using NamedTensors = std::map<std::string, Tensor, std::less<>>;

/// The contents of a model's external data files, by the names that it has for them.
using DataFiles = std::map<std::string, std::span<const std::byte>, std::less<>>;

/// An ONNX model with its weights on a Device. Copies share one, from any number of threads.
class Model {
 public:
  /// External data is read from the file's own folder, and nowhere else.
  Model(const Device& device, const std::filesystem::path& file);
  /// No file is opened, and the memory may be freed afterwards.
  Model(const Device& device, std::span<const std::byte> bytes, const DataFiles& data = {});

  [[nodiscard]] const std::vector<Port>& inputs() const;
  [[nodiscard]] const std::vector<Port>& outputs() const;

  /// Enqueues the model, and gives new tensors. The first run with new shapes also plans for them.
  [[nodiscard]] NamedTensors run(const NamedTensors& inputs) const;

  /// Runs the model node by node, and waits for each.
  [[nodiscard]] std::vector<NodeTime> profile(const NamedTensors& inputs) const;

 private:
  std::shared_ptr<onnx::Session> session_;
};

}  // namespace wgk
