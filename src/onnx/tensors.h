#pragma once

#include <optional>

#include "onnx/external.h"
#include "onnx/protobuf.h"

namespace wgk::onnx {

/// A TensorProto or a SparseTensorProto, whose elements are read only when asked for.
struct StoredTensor {
  Message message;
  bool sparse = false;
  /// Its elements have 4 bits, and it gives the list of their bytes: int8 for int4, else uint8.
  bool as_bytes = false;

  /// Empty unless it is dense, and of int4 or uint4.
  [[nodiscard]] std::optional<Shape> four_bit_shape() const;
  [[nodiscard]] TensorType type() const;
  /// Where its bytes lie, unless they are in the message.
  [[nodiscard]] std::optional<Extent> extent() const;
  [[nodiscard]] Array read(const DataSource& source) const;
  [[nodiscard]] Value upload(const DataSource& source, Engine& engine) const;
};

}  // namespace wgk::onnx
