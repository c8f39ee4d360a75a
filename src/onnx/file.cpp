// Field numbers are those of onnx.proto.

#include "onnx/file.h"

#include <algorithm>
#include <charconv>
#include <protozero/pbf_reader.hpp>

#include "core/dtype.h"
#include "core/text.h"

namespace wgk::onnx {
namespace {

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
std::string_view bytes_at(Message message, unsigned wanted) {
  std::string_view found;
  Field::each(message, [&](unsigned tag, Field& field) {
    if (tag == wanted) found = field.bytes();
  });
  return found;
}

std::optional<Int> integer_at(Message message, unsigned wanted) {
  std::optional<Int> found;
  Field::each(message, [&](unsigned tag, Field& field) {
    if (tag == wanted) found = field.integer();
  });
  return found;
}

std::string_view domain_named(std::string_view name) { return name == "ai.onnx" ? "" : name; }

Node read_node(Message message) {
  Node node;
  Field::each(message, [&](unsigned tag, Field& field) {
    if (tag == 1) field.add_to(node.inputs, "inputs to one node");
    if (tag == 2) field.add_to(node.outputs, "outputs of one node");
    if (tag == 3) node.name = field.bytes();
    if (tag == 4) node.op = field.bytes();
    if (tag == 5) field.add_to(node.attributes, "attributes of one node");
    if (tag == 7) node.domain = domain_named(field.bytes());
  });
  return node;
}

void read_graph(Message graph, Outline& outline) {
  std::vector<Message> nodes;
  std::vector<Message> initializers;
  Field::each(graph, [&](unsigned tag, Field& field) {
    if (tag == 1) field.add_to(nodes, "nodes");
    if (tag == 5) field.add_to(initializers, "initializers");
    if (tag == 11) field.add_to(outline.inputs, "inputs");
    if (tag == 12) field.add_to(outline.outputs, "outputs");
    if (tag == 15) fail(ErrorKind::unsupported, "sparse initializers are not supported");
  });
  for (const Message node : nodes) outline.nodes.push_back(read_node(node));
  for (const Message tensor : initializers) {
    const std::string_view name = bytes_at(tensor, 8);
    if (!outline.initializers.emplace(name, tensor).second) {
      refuse("two initializers are named \"{}\"", name);
    }
  }
  std::erase_if(outline.inputs,
                [&](Message input) { return outline.initializers.contains(bytes_at(input, 1)); });
}

Int byte_count(std::string_view key, std::string_view digits) {
  Int value = -1;
  const char* last = std::to_address(digits.end());
  if (std::from_chars(std::to_address(digits.begin()), last, value).ptr != last || value < 0) {
    refuse("its external {} is \"{}\"; expected a number of bytes", key, digits);
  }
  return value;
}

Array external_tensor(const TensorType& type, std::span<const Message> entries,
                      const DataSource& external) {
  std::string_view location;
  Int offset = 0;
  for (const Message entry : entries) {
    const std::string_view key = bytes_at(entry, 1);
    const std::string_view value = bytes_at(entry, 2);
    if (key == "location") location = value;
    if (key == "offset") offset = byte_count(key, value);
    if (key == "length" && byte_count(key, value) != type.bytes()) {
      refuse("its external length is {}, but {} {} takes {} bytes", value, type.dtype, type.shape,
             type.bytes());
    }
  }
  return within(text("external data \"{}\"", location),
                [&] { return external(location, offset, type); });
}

/// float16 and bfloat16 are stored as the integers of their bits.
Array listed_tensor(const TensorType& type, const std::vector<double>& reals,
                    const std::vector<Int>& integers) {
  const bool real = type.dtype == DType::float32 || type.dtype == DType::float64;
  const std::size_t given = real ? reals.size() : integers.size();
  if (std::cmp_not_equal(given, type.size())) {
    refuse("it holds {} values, but {} {} needs {}", given, type.dtype, type.shape, type.size());
  }
  Array array(type);
  for (std::size_t i = 0; i < given; ++i) {
    if (real) array.set_real(static_cast<Int>(i), reals[i]);
    if (!real) array.set_integer(static_cast<Int>(i), integers[i]);
  }
  return array;
}

}  // namespace

Outline read_outline(std::span<const std::byte> file) {
  if (std::cmp_greater(file.size(), kMaxModelBytes))
    refuse("it is over 2 GiB, which is ONNX's limit");
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): protozero takes chars
  const Message model(reinterpret_cast<const char*>(file.data()), file.size());
  if (model.starts_with("version https://git-lfs")) {
    refuse("this is a Git LFS pointer, not the model; get the model with `git lfs pull`");
  }
  Outline outline;
  std::vector<Message> opsets;
  Field::each(model, [&](unsigned tag, Field& field) {
    if (tag == 8) field.add_to(opsets, "operator sets");
  });
  for (const Message opset : opsets) {
    outline.opsets[domain_named(bytes_at(opset, 1))] = integer_at(opset, 2).value_or(0);
  }
  read_graph(bytes_at(model, 7), outline);
  if (outline.outputs.empty() || opsets.empty()) {
    refuse("the file is cut short, damaged or no ONNX model (it has no {})",
           outline.outputs.empty() ? "outputs" : "operator set");
  }
  return outline;
}

Port read_port(Message message) {
  Port port{.name = std::string(bytes_at(message, 1))};
  within(text("\"{}\"", port.name), [&] {
    const Message tensor = bytes_at(bytes_at(message, 2), 1);
    if (tensor.empty()) fail(ErrorKind::unsupported, "it is not declared as a tensor");
    port.dtype = dtype_from_onnx(integer_at(tensor, 1).value_or(0));
    Field::each(tensor, [&](unsigned tag, Field& shape) {
      if (tag != 2) return;
      port.shape.emplace();
      Field::each(shape.bytes(), [&](unsigned inner, Field& size) {
        if (inner != 1) return;
        if (std::ssize(*port.shape) == kMaxRank) refuse("it has over {} axes", kMaxRank);
        port.shape->push_back(std::max<Int>(integer_at(size.bytes(), 1).value_or(-1), -1));
      });
    });
  });
  return port;
}

Array read_tensor(Message message, const DataSource& external) {
  TensorType type{.dtype = dtype_from_onnx(integer_at(message, 2).value_or(0))};
  std::optional<std::string_view> raw;
  std::vector<double> reals;
  std::vector<Int> integers;
  std::vector<Message> entries;
  Field::each(message, [&](unsigned tag, Field& field) {
    if (tag == 1) field.add_integers(type.shape);
    if (tag == 4) field.add_floats(reals);
    if (tag == 5 || tag == 7 || tag == 11) field.add_integers(integers);
    if (tag == 9) raw = field.bytes();
    if (tag == 10) field.add_doubles(reals);
    if (tag == 13) field.add_to(entries, "external data entries");
  });
  if (type.rank() > kMaxRank) refuse("it has over {} axes", kMaxRank);
  check_shape(type.shape);
  if (integer_at(message, 14) == 1) return external_tensor(type, entries, external);
  if (!raw) return listed_tensor(type, reals, integers);
  if (std::ssize(*raw) != type.bytes()) {
    refuse("it holds {} bytes, but {} {} takes {}", raw->size(), type.dtype, type.shape,
           type.bytes());
  }
  Array array(type);
  std::ranges::copy(std::as_bytes(std::span(*raw)), array.bytes().begin());
  return array;
}

std::pair<std::string, Attribute> read_attribute(Message message, const DataSource& external) {
  enum Kind : std::uint8_t { kFloat = 1, kInt, kString, kTensor, kFloats = 6, kInts };
  const std::string name(bytes_at(message, 1));
  return {name, within("attribute " + name, [&]() -> Attribute {
            double real = 0;
            std::vector<double> reals;
            std::vector<Int> integers;
            Field::each(message, [&](unsigned tag, Field& field) {
              if (tag == 2) real = field.real();
              if (tag == 7) field.add_floats(reals);
              if (tag == 8) field.add_integers(integers);
            });
            const Int kind = integer_at(message, 20).value_or(0);
            if (kind == kFloat) return real;
            if (kind == kInt) return integer_at(message, 3).value_or(0);
            if (kind == kString) return std::string(bytes_at(message, 4));
            if (kind == kTensor) return to_attribute(read_tensor(bytes_at(message, 5), external));
            if (kind == kFloats) return reals;
            if (kind == kInts) return integers;
            fail(ErrorKind::unsupported,
                 "it has type {}; expected numbers, a string or a dense tensor", kind);
          })};
}

}  // namespace wgk::onnx
