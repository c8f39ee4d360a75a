#include "io/npy.h"

#include <algorithm>
#include <charconv>

#include "core/dtype.h"
#include "core/text.h"

namespace wgk {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kNone = std::string_view::npos;
constexpr std::size_t kMaxHeaderBytes = 64 * kKiB;

/// "f4" for float32. Empty for a dtype that NumPy lacks.
std::string type_code(DType dtype) {
  if (dtype == DType::bfloat16 || is_sub_byte(dtype)) return "";
  if (dtype == DType::boolean) return "b1";
  return text("{}{}", name_of(dtype)[0], size_of(dtype));
}

std::string_view without_leading(std::string_view words, std::string_view characters) {
  return words.substr(std::min(words.find_first_not_of(characters), words.size()));
}

/// The header is a Python dict. This gives it from the value of `key` on.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t at = std::min(header.find(text("'{}'", key)), header.find(text("\"{}\"", key)));
  if (at == kNone) refuse("its header lacks '{}'", key);
  return without_leading(header.substr(at + key.size() + 2), ": ");
}

Shape parse_shape(std::string_view tuple) {
  if (!tuple.starts_with('(')) refuse("its header's 'shape' is not a tuple");
  Shape shape;
  for (tuple = without_leading(tuple, "( "); !tuple.starts_with(')');) {
    const char* first = std::to_address(tuple.begin());
    const auto [end, error] =
        std::from_chars(first, std::to_address(tuple.end()), shape.emplace_back());
    if (error != std::errc{}) refuse("its header's 'shape' is not a tuple of sizes");
    // Python 2 wrote long integers with an L.
    tuple = without_leading(tuple.substr(static_cast<std::size_t>(end - first)), "L, ");
  }
  check_shape(shape);
  return shape;
}

struct Header {
  TensorType type;
  bool big_endian = false;
  bool fortran_order = false;
};

Header parse_header(std::string_view header) {
  std::string_view descr = value_of(header, "descr");
  if (descr.starts_with('[')) refuse("it holds a structured array; expected plain numbers");
  descr = without_leading(descr, "'\"");
  descr = descr.substr(0, std::min<std::size_t>(descr.find_first_of("'\""), 20));
  const auto dtype = std::ranges::find(all_dtypes(), without_leading(descr, "<>|="), type_code);
  if (dtype == all_dtypes().end() || *dtype == DType::bfloat16) {
    refuse("its dtype is '{}'; expected floats, integers or bool of up to 8 bytes", descr);
  }
  const std::string_view order = value_of(header, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False")) {
    refuse("its header's 'fortran_order' is neither True nor False");
  }
  return {.type = {.dtype = *dtype, .shape = parse_shape(value_of(header, "shape"))},
          .big_endian = descr.starts_with('>'),
          .fortran_order = order.starts_with("True")};
}

Array in_row_major_order(const Array& stored) {
  const Shape reversed(stored.shape().rbegin(), stored.shape().rend());
  Shape strides = strides_of(reversed);
  std::ranges::reverse(strides);
  Array array(stored.type());
  for (Int i = 0; i < array.size(); ++i) {
    array.set_integer(i, stored.integer(offset_at(i, array.shape(), strides)));
  }
  return array;
}

}  // namespace

Array parse_npy(std::string_view contents) {
  if (contents.starts_with("PK")) refuse("it is a .npz archive; save each array with numpy.save");
  if (!contents.starts_with(kMagic) || contents.size() < 12) refuse("it is not a .npy file");
  const auto byte = [&](std::size_t i) { return std::size_t{std::uint8_t(contents[i])}; };
  if (byte(6) < 1 || byte(6) > 3) refuse("it is .npy version {}; expected 1 to 3", byte(6));
  const std::size_t header_at = byte(6) == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t i = header_at; i-- > 8;) length = length << 8U | byte(i);
  if (length > kMaxHeaderBytes) refuse("its header is longer than {} bytes", kMaxHeaderBytes);
  if (header_at + length > contents.size()) refuse("it ends inside its header");

  const Header header = parse_header(contents.substr(header_at, length));
  const std::string_view data = contents.substr(header_at + length);
  if (std::ssize(data) != header.type.bytes()) {
    refuse("it holds {} bytes of data, but {} {} takes {}", data.size(), header.type.dtype,
           header.type.shape, header.type.bytes());
  }
  Array array(header.type);
  std::ranges::copy(std::as_bytes(std::span(data)), array.bytes().begin());
  const std::size_t size = size_of(array.dtype());
  for (std::size_t at = 0; header.big_endian && at < data.size(); at += size) {
    std::ranges::reverse(array.bytes().subspan(at, size));
  }
  return header.fortran_order ? in_row_major_order(array) : std::move(array);
}

std::string to_npy(const Array& array) {
  const std::string code = type_code(array.dtype());
  if (code.empty()) refuse("NumPy has no dtype {}", array.dtype());
  std::string header = text("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}", code,
                            join(array.shape()), array.shape().size() == 1 ? "," : "");
  // The data starts at a multiple of 64 bytes.
  header.resize(static_cast<std::size_t>(round_up(std::ssize(header) + 11, 64) - 11), ' ');
  header += '\n';
  std::string contents(kMagic);
  contents +=
      {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  contents += header;
  const std::size_t data_at = contents.size();
  contents.resize(data_at + array.bytes().size());
  std::ranges::copy(array.bytes(),
                    std::as_writable_bytes(std::span(contents)).subspan(data_at).begin());
  return contents;
}

Array read_npy(const Path& path) {
  return within(path.string(), [&] { return parse_npy(read_file(path, kMaxNpyBytes)); });
}

}  // namespace wgk
