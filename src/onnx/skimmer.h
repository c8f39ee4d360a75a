#pragma once

// Reads a model's file once, from its start, and keeps all but the bytes of its large tensors.
// So loading needs little memory, and a file may arrive in pieces.

#include <span>
#include <string>
#include <vector>

#include "core/numbers.h"
#include "io/files.h"

namespace wgk::onnx {

/// Protocol Buffers' own limit. Larger models keep their weights in external data.
constexpr Int kMaxModelBytes = 2 * kGiB;

/// Fields that ONNX does not use. In a tensor, they say where its bytes were in the file.
constexpr unsigned kPayloadOffsetTag = 1000;
constexpr unsigned kPayloadBytesTag = 1001;

class Skimmer {
 public:
  /// Takes bytes up to the next tensor's payload, and says how many.
  /// Refuses what can be no ONNX model.
  std::size_t feed(std::span<const std::byte> bytes);

  /// How much of the file it has taken or passed.
  [[nodiscard]] Int offset() const { return offset_; }
  /// How many of the next bytes are a payload. The caller passes over them, or uploads them.
  [[nodiscard]] Int payload_left() const { return payload_left_; }
  void pass(Int bytes);

  /// The model without its payloads.
  std::string finish() &&;

 private:
  enum class Kind : std::uint8_t { model, graph, function, node, attribute, tensor, other };

  /// A message that has begun.
  struct Open {
    Kind kind = Kind::model;
    unsigned tag = 0;
    Int end = kMaxModelBytes;
    std::string kept;
  };

  static Kind kind_in(Kind outer, unsigned tag);
  void take_header_byte(char byte);
  void begin_field(unsigned tag, Int length);
  void close_ended();

  std::vector<Open> open_{1};
  /// The first bytes, which tell other formats.
  std::string start_;
  /// A field's key and length, while they are incomplete.
  std::string header_;
  Int offset_ = 0;
  Int copy_left_ = 0;
  Int payload_left_ = 0;
};

std::string skim(std::span<const std::byte> model);
std::string skim(const Path& file);

}  // namespace wgk::onnx
