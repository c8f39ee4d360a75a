// Plans for devices that are not here. Each test covers every operator in the registry.

#include <map>
#include <numeric>
#include <set>
#include <sstream>

#include "cases/calls.h"
#include "cases/workbench.h"
#include "core/planner.h"
#include "fake_backend.h"
#include "random_case.h"
#include "runtime/gpu_engine.h"
#include "shader/kernel.h"
#include "support.h"
#include "workgroup_memory.h"

namespace wgk {
namespace {

std::vector<Capabilities> imagined_devices() {
  std::vector<Capabilities> devices{large_card(), {.name = "no features"}};
  // 0 is a device that does not say.
  for (const Int size : {0, 4, 8, 16, 32, 64, 128}) {
    Capabilities device{.name = text("smallest limits, subgroups of {}", size),
                        .kind = static_cast<AdapterKind>(devices.size() % 4),
                        .f16 = true,
                        .subgroups = true,
                        .subgroup_size = size};
    const Int side = size < 32 ? 8 : 16;
    choose_matrix_shape(device, std::vector<MatrixShape>{{.m = side, .n = side, .k = side}});
    choose_int8_matrix_shape(device, std::vector<MatrixShape>{{.m = side, .n = side, .k = side}});
    devices.push_back(device);
  }
  return devices;
}

std::vector<NamedCall> calls_in(const std::vector<Path>& paths) {
  std::vector<NamedCall> calls;
  for (const Path& path : paths) {
    for (const Path& file : case_files(path)) {
      for (const Case& each : read_cases(file)) {
        if (each.expect_error || each.skip_gpu) continue;
        calls.emplace_back(each.file + ": " + each.name, call_of(each));
      }
    }
  }
  return calls;
}

std::vector<Path> own_and_extra_cases() {
  std::vector<Path> paths{WGK_SOURCE_DIR "/src/ops"};
  for (const char* variable : {"EXTRA_CASES", "EXTRA_BENCHES"}) {
    const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): no thread runs
    std::istringstream words(value == nullptr ? "" : value);
    for (std::string word; words >> word;) paths.push_back(Path(WGK_SOURCE_DIR) / word);
  }
  return paths;
}

Int bytes_in_tensors(const Call& call) {
  Int bytes = 0;
  for (const TensorType& type : call.inputs) bytes += type.bytes();
  for (const TensorType& type : call.outputs) bytes += type.bytes();
  return bytes;
}

std::vector<Choice> applicable_variants(const Call& call, const Capabilities& device) {
  std::vector<Choice> choices;
  for (const Variant& variant : call.op->variants) {
    if (assess(variant, call, device).fit == Verdict::Fit::cannot) continue;
    choices.push_back({.variant = std::string(variant.name)});
  }
  return choices;
}

/// The planner holds this figure to the device's limit, so it must be the shader's own.
void expect_declared_memory(const Dispatch& dispatch, const Capabilities& device) {
  static std::map<std::string, Int> by_shader;
  const Kernel kernel(dispatch, device, 0);
  const auto [entry, added] = by_shader.emplace(kernel.key(), 0);
  if (added) entry->second = WorkgroupMemory(kernel.wgsl()).bytes();
  EXPECT_EQ(round_up(dispatch.workgroup_bytes, 16), entry->second) << dispatch.shader;
}

/// The backend checks the plan's commands against the device's limits and features.
void expect_within_limits(GpuEngine& engine, const Call& call, const Choice& choice) {
  const Plan plan = engine.plan(call, choice);
  for (const Dispatch& dispatch : plan.dispatches) expect_declared_memory(dispatch, *engine.gpu());
  EXPECT_LE(std::reduce(plan.scratch_bytes.begin(), plan.scratch_bytes.end()),
            kMaxSplitScratch + 2 * bytes_in_tensors(call));
  std::vector<Value> inputs;
  for (const TensorType& type : call.inputs) inputs.push_back(engine.allocate(type));
  engine.run(call, inputs, {.choice = choice});
}

void expect_plans_to_fit(const std::vector<NamedCall>& calls, const Capabilities& device) {
  FakeGpu gpu{.capabilities = device};
  const auto engine = std::make_shared<GpuEngine>(std::make_unique<FakeBackend>(gpu));
  const auto too_large = [&](const TensorType& type) {
    return type.bytes() > device.limits.buffer_bytes;
  };
  for (const auto& [name, call] : calls) {
    SCOPED_TRACE(name + " on " + device.name);
    if (std::ranges::any_of(call.inputs, too_large) ||
        std::ranges::any_of(call.outputs, too_large)) {
      EXPECT_TRUE(throws(ErrorKind::unsupported, "largest buffer is 268435456 bytes",
                         [&, &call = call] { engine->plan(call, {}); }));
      continue;
    }
    EXPECT_NO_THROW(expect_within_limits(*engine, call, {}));
    for (const Choice& choice : applicable_variants(call, device)) {
      EXPECT_NO_THROW(expect_within_limits(*engine, call, choice));
    }
  }
  EXPECT_GT(gpu.dispatches, 0);
}

TEST(WorkgroupMemory, FollowsTheLayoutRulesOfWgsl) {
  EXPECT_EQ(WorkgroupMemory(R"(
    const N = 2u * (M + 1); const M: u32 = 9u / 2u;
    struct Pair { flag: u32, point: vec3f, }
    alias Row = array<vec2<f16>, N>;
    var<workgroup> pairs: array<Pair, 3>;  // 3 * 32
    var<workgroup> rows: array<Row, 3>;  // 3 * 40, rounded up
    var<workgroup> unused: atomic<u32>;
    fn f() { pairs[0].flag = u32(rows[0][0].x); })")
                .bytes(),
            96 + 128);
}

TEST(SlowPlanning, FitsEveryCaseToEveryImaginedDevice) {
  const std::vector<NamedCall> calls = calls_in(own_and_extra_cases());
  for (const Capabilities& device : imagined_devices()) expect_plans_to_fit(calls, device);
}

TEST(Planning, FillsTheLastRoundOfTilesOnACardWhoseCoresAreKnown) {
  const Call call =
      call_on_types("MatMul", {{DType::float32, {4096, 768}}, {DType::float32, {768, 768}}});
  for (const auto& [name, cores] : {std::pair("NVIDIA H200", 132), {"NVIDIA L4", 58}}) {
    Capabilities card = large_card();
    card.name = name;
    ASSERT_EQ(card.counted_cores(), cores);
    const Int groups = make_plan(call, card).dispatches[0].groups;
    EXPECT_GE(10 * groups, 9 * round_up(groups, cores)) << name << ": " << groups;
  }
  Capabilities laptop = large_card();
  laptop.name = "NVIDIA GeForce RTX 4060 Laptop GPU";
  EXPECT_EQ(laptop.counted_cores(), laptop.cores());
}

TEST(Planning, KeepsTilesWholeWhereAReleasedTunableIsForced) {
  const Call call =
      call_on_types("MatMul", {{DType::float32, {128, 768}}, {DType::float32, {768, 768}}});
  ASSERT_GT(make_plan(call, large_card()).choice.tunables.at("SLICES"), 1);
  const Plan forced = make_plan(call, large_card(), {"tiled", {{"TILE_K", 8}}});
  EXPECT_EQ(forced.choice.tunables.at("SLICES"), 1);
}

TEST(Planning, FitsRandomCallsToTheSmallestDevice) {
  std::vector<NamedCall> calls;
  for (const Op& op : all_ops()) {
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      calls.emplace_back(text("{} {}", op.name, seed), call_of(random_case(op, seed)));
    }
  }
  expect_plans_to_fit(calls, {.name = "no features"});
}

// WebGPU cannot bind an empty tensor, and few random calls have one beside results to write.
TEST(Planning, FitsRandomCallsWithAnEmptyInput) {
  std::vector<NamedCall> calls;
  for (const Op& op : all_ops()) {
    for (std::uint64_t seed = 0; seed < 2000; ++seed) {
      Rng rng(seed);
      const Sample sample = op.sample(op, rng);
      if (std::ranges::count(sample.inputs, 0, &TensorType::size) == 0) continue;
      Call call = call_from(op, sample);
      if (!call.yields_nothing()) calls.emplace_back(text("{} {}", op.name, seed), std::move(call));
    }
  }
  expect_plans_to_fit(calls, large_card());
}

TEST(Planning, SomeTestCaseReachesEveryOperatorAndEveryVariant) {
  std::set<std::string> reached;
  for (const auto& [name, call] : calls_in({WGK_SOURCE_DIR "/src/ops"})) {
    if (name.find(".test.json") == std::string::npos) continue;
    reached.emplace(call.op->name);
    for (const Choice& choice : applicable_variants(call, large_card())) {
      reached.insert(text("{} {}", call.op->name, choice.variant));
    }
  }
  for (const Op& op : all_ops()) {
    EXPECT_TRUE(reached.contains(std::string(op.name))) << op.name << " has no test case";
    for (const Variant& variant : op.variants) {
      const std::string name = text("{} {}", op.name, variant.name);
      EXPECT_TRUE(reached.contains(name)) << "no test case reaches " << name;
    }
  }
}

}  // namespace
}  // namespace wgk
