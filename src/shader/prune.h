#pragma once

#include <string>
#include <string_view>

namespace wgk {

/// `wgsl` without the functions that no entry point reaches. A shader includes whole libraries, and
/// a compiler checks all that it is given. Lines keep their numbers, for the compiler's messages.
std::string pruned(std::string_view wgsl);

}  // namespace wgk
