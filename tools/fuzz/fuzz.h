#pragma once

// Random valid calls, each on every variant against the reference.

#include <optional>
#include <span>

#include "cases/runner.h"
#include "core/rng.h"

namespace wgk {

/// A case file with one random case of one of `ops`.
Json random_case_file(std::span<const Op* const> ops, Rng& rng);

struct Finding {
  /// The simplest case that was found to fail, with the failing plan forced.
  Json case_file;
  Result result;
};

struct FuzzOutcome {
  std::vector<Result> results;
  std::optional<Finding> finding;
};

/// Runs call number `index` of `seed`: on `options`' choices, or where it has none, on every
/// variant and now and then with random tunables.
FuzzOutcome fuzz_one(Engine& engine, std::span<const Op* const> ops, std::uint64_t seed, Int index,
                     RunnerOptions options);

}  // namespace wgk
