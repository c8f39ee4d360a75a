#include "backends/web/host.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <string_view>

namespace wgk::web {
namespace {

/// In the order of ErrorKind.
constexpr std::array<std::string_view, 7> kKinds{"invalid_argument", "unsupported", "no_device",
                                                 "out_of_memory",    "device_lost", "shader",
                                                 "internal"};

val error_class() { return val::module_property("WgkError"); }

}  // namespace

val Host::checked(val result) {
  if (result.isUndefined() || !result.instanceof(error_class())) return result;
  const auto kind = std::ranges::find(kKinds, result["kind"].as<std::string>());
  throw Error(static_cast<ErrorKind>(kind - kKinds.begin()), result["message"].as<std::string>());
}

val view_of(std::span<const std::byte> bytes) {
  return val(emscripten::typed_memory_view(bytes.size(),
                                           std::bit_cast<const std::uint8_t*>(bytes.data())));
}

val to_js(const Error& error) {
  return error_class().new_(std::string(kKinds.at(static_cast<std::size_t>(error.kind()))),
                            std::string(error.what()));
}

}  // namespace wgk::web
