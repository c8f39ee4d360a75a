#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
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
  /// For each axis, the model's name for its size, such as "batch_size". Empty where it has none.
  std::vector<std::string> size_names;

  /// A Port unpacks into its name, dtype and shape.
  template <std::size_t I>
  [[nodiscard]] const auto& get() const& {
    return std::get<I>(std::tie(name, dtype, shape));
  }
  template <std::size_t I>
  [[nodiscard]] auto& get() & {
    return std::get<I>(std::tie(name, dtype, shape));
  }
  template <std::size_t I>
  [[nodiscard]] auto get() && {
    return std::move(get<I>());
  }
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

  struct Options {
    /// The outputs to compute. Empty means all.
    std::vector<std::string> outputs;
    /// Your own tensors for some of them, with their dtypes and shapes. One may also be an input.
    NamedTensors out;
    /// Called after each iteration of a loop and before each wait. It may throw to end the run.
    std::function<void()> poll;
  };

  /// Enqueues the model, and gives new tensors. It waits only where a size or a condition depends
  /// on data. `inputs` may also replace an initializer that the file lists as an input.
  [[nodiscard]] NamedTensors run(const NamedTensors& inputs) const;
  NamedTensors run(const NamedTensors& inputs, const Options& options) const;

  /// Runs the model node by node, and waits for each.
  [[nodiscard]] std::vector<NodeTime> profile(const NamedTensors& inputs) const;
  /// `poll` is as in Options.
  [[nodiscard]] std::vector<NodeTime> profile(const NamedTensors& inputs,
                                              const std::function<void()>& poll) const;

 private:
  friend struct ModelAccess;
  std::shared_ptr<onnx::Session> session_;
};

}  // namespace wgk

template <>
struct std::tuple_size<wgk::Port> : std::integral_constant<std::size_t, 3> {};
template <std::size_t I>
struct std::tuple_element<I, wgk::Port>
    : std::tuple_element<I, std::tuple<std::string, wgk::DType, std::optional<wgk::Shape>>> {};
