#pragma once

#include <span>
#include <string_view>

namespace wgk {

struct ShaderSource {
  /// "family/name.wgsl", or a path under "shader/" for what all families share.
  std::string_view path;
  std::string_view text;
};

/// Every .wgsl file under src, embedded by the build.
std::span<const ShaderSource> shader_sources();

}  // namespace wgk
