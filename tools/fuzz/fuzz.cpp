#include "fuzz/fuzz.h"

#include <algorithm>

#include "core/text.h"

namespace wgk {
namespace {

constexpr int kMostShrinkRuns = 400;

Case case_of(const Json& file) { return parse_cases(file, "fuzz").front(); }

Choice random_choice(const Op& op, Rng& rng) {
  const Variant variant = rng.pick(op.variants);
  Choice choice{.variant = std::string(variant.name)};
  for (const Tunable& tunable : variant.tunables) {
    if (rng.one_in(2)) choice.tunables.emplace(tunable.name, rng.pick(tunable.values));
  }
  return choice;
}

/// Lowers one draw after another for as long as the same plan still fails.
Finding shrink(Engine& engine, std::span<const Op* const> ops, std::vector<Int> draws,
               Finding finding) {
  const RunnerOptions options{.choices = {finding.result.choice}};
  int runs = 0;
  const auto still_fails = [&](const std::vector<Int>& lowered) {
    Rng rng(lowered);
    Json file = random_case_file(ops, rng);
    if (file.at("op") != finding.result.op || ++runs > kMostShrinkRuns) return false;
    Result result = run_case(engine, case_of(file), options).front();
    if (result.status != Status::fail || result.bad_input != finding.result.bad_input) return false;
    finding = {.case_file = std::move(file), .result = std::move(result)};
    return true;
  };
  for (bool shrunk = true; shrunk;) {
    shrunk = false;
    for (Int& draw : draws) {
      for (Int step = draw; step > 0; step /= 2) {
        if (step > draw) continue;
        draw -= step;
        const bool kept = still_fails(draws);
        if (!kept) draw += step;
        shrunk = shrunk || kept;
      }
    }
  }
  Json& only = finding.case_file["cases"][0];
  only["wgkVariant"] = finding.result.choice.variant;
  only["tunables"] = finding.result.choice.tunables;
  return finding;
}

}  // namespace

Json random_case_file(std::span<const Op* const> ops, Rng& rng) {
  const Op& op = *ops[static_cast<std::size_t>(rng.between(0, std::ssize(ops) - 1))];
  const Sample sample = op.sample(op, rng);
  Json only{{"name", "fuzz"}, {"attrs", Json::object()}, {"inputs", Json::object()}};
  for (const auto& [name, value] : sample.attributes) only["attrs"][name] = to_json(value);
  const bool specials = rng.one_in(5);
  const Int seed = rng.between(0, 999) * 100;
  for (const TensorType& input : sample.inputs) {
    Int position = std::ssize(only["inputs"]);
    while (std::ranges::count(sample.left_out, position) > 0) {
      only["inputs"][text("input{}", position++)] = nullptr;
    }
    Json tensor{{"dtype", name_of(input.dtype)}, {"shape", input.shape}, {"seed", seed + position}};
    if (specials) tensor["wgkSpecials"] = true;
    only["inputs"][text("input{}", position)] = std::move(tensor);
  }
  return {{"op", op.name}, {"cases", Json::array({only})}};
}

FuzzOutcome fuzz_one(Engine& engine, std::span<const Op* const> ops, std::uint64_t seed, Int index,
                     RunnerOptions options) {
  Rng rng(random_bits(seed, static_cast<std::uint64_t>(index)));
  const Json file = random_case_file(ops, rng);
  const std::vector<Int> draws = rng.draws();
  Case source = case_of(file);
  source.name = text("fuzz-{}-{}", seed, index);
  if (options.choices.empty()) {
    options.all_variants = true;
    // Seldom, since each is a new pipeline.
    if (!source.op->variants.empty() && rng.one_in(10)) {
      options.choices.push_back(random_choice(*source.op, rng));
    }
  }
  FuzzOutcome outcome{.results = run_case(engine, source, options)};
  const auto failure = std::ranges::find(outcome.results, Status::fail, &Result::status);
  if (failure != outcome.results.end()) {
    Finding finding = shrink(engine, ops, draws, {.case_file = file, .result = *failure});
    finding.case_file["cases"][0]["name"] = finding.result.name = source.name;
    outcome.finding = std::move(finding);
  }
  return outcome;
}

}  // namespace wgk
