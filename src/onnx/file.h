#pragma once

// ONNX's file format. Nothing here knows an operator or a device.

#include <cstddef>
#include <map>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/array.h"
#include "onnx/external.h"
#include "wgk/model.h"

namespace wgk::onnx {

/// Protocol Buffers' own limit. Larger models keep their weights in external data.
constexpr Int kMaxModelBytes = 2 * kGiB;
/// Of each: nodes, initializers, inputs and outputs; and a node's inputs, outputs and attributes.
constexpr std::size_t kMaxItems = 100'000;

/// The bytes of one message, inside those of the file.
using Message = std::string_view;

struct Node {
  std::string_view name;
  std::string_view op;
  /// Empty for ONNX's own.
  std::string_view domain;
  /// An empty name leaves one out.
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::vector<Message> attributes;
};

/// What a model is made of, with the values still encoded, so that its operators can be judged
/// before anything else. It points into the file's bytes.
struct Outline {
  /// By domain.
  std::map<std::string_view, Int> opsets;
  std::vector<Node> nodes;
  std::map<std::string_view, Message> initializers;
  /// Less those that have an initializer.
  std::vector<Message> inputs;
  std::vector<Message> outputs;
};

Outline read_outline(std::span<const std::byte> file);

Port read_port(Message message);
Array read_tensor(Message message, const DataSource& external);
std::pair<std::string, Attribute> read_attribute(Message message, const DataSource& external);

}  // namespace wgk::onnx
