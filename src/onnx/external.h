#pragma once

// Where large weights come from: the model's own file, or files of external data.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "io/files.h"
#include "runtime/engine.h"
#include "wgk/model.h"

namespace wgk::onnx {

/// Where a tensor's bytes start.
struct Extent {
  /// As the model names it. Empty for the model's own file.
  std::optional<std::string_view> file;
  Int offset = 0;

  [[nodiscard]] std::string description() const;
};

struct DataSource {
  std::function<Array(const Extent&, const TensorType&)> read;
  /// If set, it brings a weight to the device without a copy on the host.
  std::function<Value(const Extent&, const TensorType&)> upload;
};

/// Refuses a tensor that would reach past the end of a file of `available` bytes.
void check_extent(std::uintmax_t available, Int offset, const TensorType& type);

/// Files in the model's folder or below it, judged after following every link and "..".
/// Where the model is itself a link, as in Hugging Face's cache, its target's folder counts too.
DataSource data_beside(const Path& model);

/// `model` and `files` must outlive the result.
DataSource data_in(std::span<const std::byte> model, const DataFiles& files);

}  // namespace wgk::onnx
