#pragma once

#include <vector>

#include "cases/case_file.h"

namespace wgk {

/// Evaluates a case's `bench.metrics`.
std::vector<Metric> read_metrics(const Field& bench_case, const Op& op);

}  // namespace wgk
