#pragma once

// A random call is a pure function of its `seed` and of its last input, `stream`. Whoever runs one
// without a seed makes it vary by giving it a stream that no call has had.

#include <cstdint>

#include "core/array.h"

namespace wgk {
struct Op;
}

namespace wgk::random {

bool is_random(const Op& op);

/// A number that differs on every call, and from one process to the next.
std::uint64_t fresh_number();

/// As the input `stream`.
Array stream_input(std::uint64_t number);

}  // namespace wgk::random
