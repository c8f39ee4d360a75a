// Seeded mutations of valid input. Each must be taken, or refused with an Error; the sanitized
// build catches what goes wrong short of that.

#include <limits>
#include <random>

#include "cases/runner.h"
#include "core/expression.h"
#include "core/planner.h"
#include "core/rng.h"
#include "core/text.h"
#include "io/npy.h"
#include "support.h"
#include "tuning/table.h"

namespace wgk {
namespace {

std::string with_bytes_changed(std::string bytes, Rng& rng) {
  const std::vector<std::string> tokens{
      "(", ")", ",", "-", "'", "\"", " ", "0", "9223372036854775807", "1e999", "True", ">", "//"};
  for (Int edits = rng.between(1, 3); edits > 0 && !bytes.empty(); --edits) {
    const auto at = static_cast<std::size_t>(rng.between(0, std::ssize(bytes) - 1));
    const std::string token =
        rng.one_in(3) ? std::string(1, static_cast<char>(rng.between(0, 255))) : rng.pick(tokens);
    bytes.replace(at, rng.one_in(2) ? token.size() : std::size_t(rng.between(0, 3)), token);
    if (rng.one_in(20)) bytes.resize(at);
  }
  return bytes;
}

void collect_values(Json& json, std::vector<Json*>& values) {
  values.push_back(&json);
  if (!json.is_structured()) return;
  for (Json& child : json) collect_values(child, values);
}

Json with_a_value_changed(Json json, Rng& rng) {
  static const Json kOddities = Json::parse(R"([null, true, 0, -1, 1, 2, 0.5, 1e300, -1e300,
    2147483648, 9223372036854775807, -9223372036854775808, 18446744073709551615, "", "NaN", "bool",
    "int64", "float16", "cycle", "linearMod", "randint", "empty", [], {}, [0], [[1]],
    [0, 1099511627776], {"$ref": "#/fixtureArrays/"}])");
  std::vector<Json*> values;
  collect_values(json, values);
  *rng.pick(values) = kOddities[std::size_t(rng.between(0, std::ssize(kOddities) - 1))];
  return json;
}

/// Both outcomes must occur, or the mutations test nothing.
void expect_taken_or_refused(std::uint64_t rounds, const std::function<void(Rng&)>& parse) {
  std::uint64_t refused = 0;
  for (std::uint64_t seed = 0; seed < rounds; ++seed) {
    Rng rng(seed);
    try {
      parse(rng);
    } catch (const Error& error) {
      ++refused;
      ASSERT_TRUE(error.kind() == ErrorKind::invalid_argument ||
                  error.kind() == ErrorKind::unsupported)
          << "seed " << seed << ": " << error.what();
    } catch (const std::exception& error) {
      FAIL() << "seed " << seed << ": " << error.what();
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, rounds);
}

TEST(Parsers, SurviveDamagedNpyFiles) {
  const std::string valid = to_npy(Array({.dtype = DType::int16, .shape = {2, 3, 1}}));
  expect_taken_or_refused(20'000, [&](Rng& rng) {
    const Array array = parse_npy(with_bytes_changed(valid, rng));
    EXPECT_EQ(parse_npy(to_npy(array)).type(), array.type());
  });
}

TEST(Parsers, SurviveDamagedExpressions) {
  const Resolver anything = [](std::string_view, std::span<const Term>) { return Term(3.0); };
  const std::string valid = R"(2 * dim(shapes.a, -1) // (args.K % 5 + .5) >= 1 and not "x" == "y")";
  expect_taken_or_refused(
      20'000, [&](Rng& rng) { evaluate_expression(with_bytes_changed(valid, rng), anything); });
}

void run_on_cpu(const Json& file) {
  const std::shared_ptr<Engine> cpu = make_cpu_engine();
  for (const Case& each : parse_cases(file, "damaged")) {
    for (const Result& result : run_case(*cpu, each, {})) {
      if (result.bad_input) refuse("{}", result.reason);
    }
  }
}

TEST(Parsers, SurviveDamagedCaseFiles) {
  const std::string valid = read_file(WGK_SOURCE_DIR "/tests/stored/every_key.test.json", kMiB);
  const Json parsed = parse_json(valid);
  run_on_cpu(parsed);
  expect_taken_or_refused(3000, [&](Rng& rng) { run_on_cpu(with_a_value_changed(parsed, rng)); });
  expect_taken_or_refused(1000, [&](Rng& rng) { parse_json(with_bytes_changed(valid, rng)); });
}

TEST(Parsers, SurviveDamagedTuningFiles) {
  const Call call = call_on_types("Gemm", {{.shape = {64, 64}}, {.shape = {64, 64}}});
  const Capabilities device{.name = "any"};
  const Path path = Path(testing::TempDir()) / text("wgk-tuning-{}.json", std::random_device{}());
  TuningTable table;
  table.put(call, device, make_plan(call, device).choice, 1);
  table.save(path);
  const Json valid = read_json(path);
  expect_taken_or_refused(1000, [&](Rng& rng) {
    write_json(path, with_a_value_changed(valid, rng));
    const TuningTable damaged = TuningTable::load(path);
    EXPECT_NO_THROW((void)damaged.plan(call, device));
  });
  std::filesystem::remove(path);
}

TEST(Contracts, SurviveExtremeSizesAndAttributes) {
  constexpr Int kLargest = std::numeric_limits<Int>::max();
  const std::vector<Int> extremes{
      0, 1, -1, 65537, kMaxElements, Int{1} << 40, kLargest, -kLargest - 1};
  const Capabilities roomy{.limits = {.binding_bytes = 2 * kGiB, .buffer_bytes = 64 * kGiB}};
  for (const Op& op : all_ops()) {
    SCOPED_TRACE(op.name);
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      Rng rng(seed);
      Sample sample = op.sample(op, rng);
      // Equal sizes change together, so that many of the calls stay valid.
      const Int old_size = rng.between(1, 4);
      const Int new_size = rng.pick(extremes);
      for (TensorType& input : sample.inputs) std::ranges::replace(input.shape, old_size, new_size);
      for (auto& [name, value] : sample.attributes) {
        auto* list = std::get_if<Shape>(&value);
        Int* number = list != nullptr && !list->empty() ? &list->back() : std::get_if<Int>(&value);
        if (number != nullptr && rng.one_in(4)) *number = rng.pick(extremes);
      }
      try {
        make_plan(call_on_types(op.name, sample.inputs, sample.attributes), roomy);
      } catch (const Error& error) {
        EXPECT_NE(error.kind(), ErrorKind::internal) << "seed " << seed << ": " << error.what();
        EXPECT_TRUE(std::string_view(error.what()).starts_with(op.name)) << error.what();
      }
    }
  }
}

}  // namespace
}  // namespace wgk
