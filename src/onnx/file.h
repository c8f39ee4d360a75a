#pragma once

// ONNX's file format. Nothing here knows an operator or a device, and all of it points into the
// file's bytes.

#include <map>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "onnx/tensors.h"
#include "wgk/model.h"

namespace wgk::onnx {

/// By domain, which is empty for ONNX's own.
using OpsetImports = std::map<std::string_view, Int>;
/// A domain, a name and an overload.
using Callee = std::tuple<std::string_view, std::string_view, std::string_view>;

struct NodeProto {
  std::string_view name;
  std::string_view op;
  std::string_view domain;
  std::string_view overload;
  /// An empty name leaves one out.
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::vector<Message> attributes;
};

struct GraphProto {
  std::vector<NodeProto> nodes;
  std::vector<std::pair<std::string_view, StoredTensor>> initializers;
  std::vector<Message> inputs;
  std::vector<Message> outputs;
};

struct FunctionProto {
  OpsetImports opsets;
  std::vector<NodeProto> nodes;
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  /// Attributes for a caller that leaves them out.
  std::vector<Message> defaults;
};

struct ModelProto {
  OpsetImports opsets;
  GraphProto graph;
  std::map<Callee, FunctionProto> functions;
};

struct AttributeProto {
  explicit AttributeProto(Message bytes);

  Message message;
  std::string_view name;
  /// In a function: the caller's attribute whose value this one takes. Else empty.
  std::string_view reference;

  [[nodiscard]] Attribute value(const DataSource& source) const;
  /// Empty where it is of another type.
  [[nodiscard]] std::optional<StoredTensor> tensor() const;
  [[nodiscard]] GraphProto graph() const;
};

ModelProto read_model(Message model);
/// Of an input or an output.
std::string_view read_name(Message port);
bool is_sequence(Message port);
/// Empty for one that is declared by name alone.
std::optional<Port> read_port(Message port);

}  // namespace wgk::onnx
