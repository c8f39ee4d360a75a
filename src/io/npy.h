#pragma once

// NumPy's .npy format, versions 1 to 3.

#include <string>
#include <string_view>

#include "core/array.h"
#include "io/files.h"

namespace wgk {

constexpr Int kMaxNpyBytes = 4 * kGiB;

/// Takes either byte order, and Fortran order.
Array parse_npy(std::string_view contents);
std::string to_npy(const Array& array);

Array read_npy(const Path& path);

}  // namespace wgk
