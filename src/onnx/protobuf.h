#pragma once

// Protocol Buffers' messages, read in place.

#include <optional>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

#include "core/numbers.h"
#include "core/text.h"

namespace wgk::onnx {

/// Of each: nodes, initializers, inputs and outputs; and a node's inputs, outputs and attributes.
constexpr std::size_t kMaxItems = 100'000;

/// The bytes of one message, inside those of the file.
using Message = std::string_view;

using Encoding = protozero::pbf_wire_type;

/// One field of a message. Each accessor checks the encoding, which protozero only asserts.
class Field {
 public:
  /// Calls `take` for each field, and skips those that it does not read.
  template <class Take>
  static void each(Message message, const Take& take) {
    try {
      for (Field field(message); field.reader_.next();) {
        field.taken_ = false;
        take(field.reader_.tag(), field);
        if (!field.taken_) field.reader_.skip();
      }
    } catch (const protozero::exception& error) {
      refuse("the file is cut short, damaged or no ONNX model ({})", error.what());
    }
  }

  Int integer() { return as(Encoding::varint).get_int64(); }
  float real() { return as(Encoding::fixed32).get_float(); }
  std::string_view bytes() {
    const protozero::data_view view = as(Encoding::length_delimited).get_view();
    return {view.data(), view.size()};
  }

  template <class Item>
  void add_to(std::vector<Item>& items, std::string_view what) {
    if (items.size() == kMaxItems) refuse("it has over {} {}, which is the limit", kMaxItems, what);
    items.emplace_back(bytes());
  }

  // A list of numbers may come packed, or one to a field.

  void add_integers(std::vector<Int>& list) {
    if (!packed()) return list.push_back(integer());
    for (const Int value : as(Encoding::length_delimited).get_packed_int64()) list.push_back(value);
  }
  void add_floats(std::vector<double>& list) {
    if (!packed()) return list.push_back(real());
    for (const float value : as(Encoding::length_delimited).get_packed_float())
      list.push_back(value);
  }
  void add_doubles(std::vector<double>& list) {
    if (!packed()) return list.push_back(as(Encoding::fixed64).get_double());
    for (const double value : as(Encoding::length_delimited).get_packed_double())
      list.push_back(value);
  }

 private:
  explicit Field(Message message) : reader_(message.data(), message.size()) {}

  [[nodiscard]] bool packed() const { return reader_.wire_type() == Encoding::length_delimited; }

  protozero::pbf_reader& as(Encoding encoding) {
    if (reader_.wire_type() != encoding) {
      refuse("the file is damaged or no ONNX model (field {} has another type)", reader_.tag());
    }
    taken_ = true;
    return reader_;
  }

  protozero::pbf_reader reader_;
  bool taken_ = false;
};

/// The string or message in field `wanted`. Empty where there is none.
inline std::string_view bytes_at(Message message, unsigned wanted) {
  std::string_view found;
  Field::each(message, [&](unsigned tag, Field& field) {
    if (tag == wanted) found = field.bytes();
  });
  return found;
}

inline std::optional<Int> integer_at(Message message, unsigned wanted) {
  std::optional<Int> found;
  Field::each(message, [&](unsigned tag, Field& field) {
    if (tag == wanted) found = field.integer();
  });
  return found;
}

}  // namespace wgk::onnx
