#pragma once

#include <stdexcept>
#include <string>

namespace wgk {

enum class ErrorKind {
  invalid_argument,  ///< The call or the file is wrong, on any device.
  unsupported,       ///< Valid, but past what this device or variant can do.
  no_device,         ///< No usable WebGPU library or adapter.
  out_of_memory,     ///< The device is still usable.
  device_lost,       ///< Open a new Device.
  shader,            ///< The driver refused a shader.
  internal,          ///< A fault in wgk or in the WebGPU library.
};

/// Everything that wgk throws, but for std::bad_alloc.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace wgk
