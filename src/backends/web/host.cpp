#include "backends/web/host.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace wgk::web {
namespace {

/// In the order of ErrorKind.
constexpr std::array<std::string_view, 7> kKinds{"invalid_argument", "unsupported", "no_device",
                                                 "out_of_memory",    "device_lost", "shader",
                                                 "internal"};

val error_class() { return val::module_property("WgkError"); }

val js_error(ErrorKind kind, const std::string& message) {
  return error_class().new_(std::string(kKinds.at(static_cast<std::size_t>(kind))), message);
}

}  // namespace

val Host::checked(val result) {
  if (result.isUndefined() || !result.instanceof(error_class())) return result;
  const auto kind = std::ranges::find(kKinds, result["kind"].as<std::string>());
  throw Error(static_cast<ErrorKind>(kind - kKinds.begin()), result["message"].as<std::string>());
}

val view_of(std::span<const std::byte> bytes) {
  const void* start = bytes.data();
  return val(emscripten::typed_memory_view(bytes.size(), static_cast<const std::uint8_t*>(start)));
}

val returning_errors(const std::function<val()>& work) {
  try {
    return work();
  } catch (const Error& error) {
    return js_error(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    return js_error(ErrorKind::out_of_memory, "WebAssembly has no memory left");
  } catch (const std::exception& error) {
    return js_error(ErrorKind::internal, error.what());
  }
}

}  // namespace wgk::web
