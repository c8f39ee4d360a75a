#pragma once

// The values of a case's tensors. The formulas are in docs/cases.md, and give the same bits on
// every platform.

#include "cases/case_file.h"

namespace wgk {

/// The number that "NaN", "Infinity" or "-Infinity" stands for. Empty for anything else.
std::optional<double> non_finite(const Json& json);
/// A number, or one of those.
double real_from(const Field& value);

/// From `holder`'s list `values`, which has one for each element.
Array listed_values(const Field& holder, const CaseTensor& tensor, const Json& file);

/// From the tensor's `data`, where it has that key.
std::optional<Array> written_values(const CaseTensor& tensor, const Json& file);

/// From `data`, else from `dist`, else at random within `distribution`. `seed` stands in for the
/// tensor's own.
Array input_values(const CaseTensor& tensor, const Json& file, const Distribution& distribution,
                   std::uint64_t seed);

}  // namespace wgk
