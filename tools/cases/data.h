#pragma once

// The values of a case's tensors. The formulas are in docs/cases.md, and give the same bits on
// every platform.

#include "cases/case_file.h"

namespace wgk {

/// From the tensor's `data`, where it has that key.
std::optional<Array> written_values(const CaseTensor& tensor, const Json& file);

/// From `data`, else from `dist`, else at random within `distribution`. `seed` stands in for the
/// tensor's own.
Array input_values(const CaseTensor& tensor, const Json& file, const Distribution& distribution,
                   std::uint64_t seed);

}  // namespace wgk
