#pragma once

// The keys that a case file may have. Any other is most likely misspelt or misplaced.

#include <string>

#include "io/json.h"

namespace wgk {

/// Each of these warns once for each file, key and kind of object.
void warn_of_file_keys(const Json& root, const std::string& file);
void warn_of_case_keys(const Json& one_case, const std::string& file);

}  // namespace wgk
