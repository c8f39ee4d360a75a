#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/numbers.h"

namespace wgk {

using Path = std::filesystem::path;

/// Refuses a file of more than `most_bytes` before reading it. Errors do not name the file.
std::string read_file(const Path& path, Int most_bytes);

/// The file holds the old contents or the new, whenever the program is stopped. Makes its folder.
void write_file(const Path& path, std::string_view contents);

}  // namespace wgk
