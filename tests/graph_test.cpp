#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "core/rng.h"
#include "runtime/memory_plan.h"
#include "support.h"
#include "wgk/webgpu.h"
#include "wgk/wgk.h"

namespace wgk {
namespace {

using Tensors = std::vector<Tensor>;

Tensor wave(const Device& device, const Shape& shape, double step) {
  std::vector<float> values;
  while (std::ssize(values) < count(shape)) {
    values.push_back(static_cast<float>(std::sin(step * static_cast<double>(values.size()))));
  }
  return device.upload(values, shape);
}

void expect_near(const Tensor& found, const Tensor& expected) {
  ASSERT_EQ(found.shape(), expected.shape());
  const auto near = [](float a, float b) { return std::fabs(a - b) < 1e-4; };
  EXPECT_TRUE(std::ranges::equal(found.read<float>(), expected.read<float>(), near));
}

TEST(Graph, ReplaysOnNewInputsAndLeavesEarlierResultsAlone) {
  for (const char* which : {"gpu", "cpu"}) {
    const Device device(which);
    const Tensor weight = wave(device, {8, 8}, 0.7);
    const Tensor bias = wave(device, {8}, 1.3);
    int calls = 0;
    const auto layer = [&](const Tensors& in) -> Tensors {
      ++calls;
      const Tensor hidden = call("Relu", call("Add", {bias, matmul(in[0], weight)}))[0];
      return {matmul(weight, call("Reshape", {hidden}, {{"shape", Shape{8, -1}}})[0]), hidden,
              in[0]};
    };
    const Tensor first = wave(device, {2, 3, 8}, 0.3);
    const Tensor second = wave(device, {2, 3, 8}, 0.9);
    const Graph graph({first}, layer);
    const Tensors from_first = graph.run({first});
    const Tensors from_second = graph.run({second});
    EXPECT_EQ(calls, 1);
    for (std::size_t i = 0; i < 3; ++i) {
      expect_near(from_first[i], layer({first})[i]);
      expect_near(from_second[i], layer({second})[i]);
    }
  }
}

TEST(Graph, FollowsAWeightThatIsOverwritten) {
  const Device gpu("gpu");
  const Tensor x = wave(gpu, {40, 40}, 0.1);
  const Tensor weight = wave(gpu, {40, 40}, 0.7);
  const Graph graph({x}, [&](const Tensors& in) {
    return call("Neg", call("Reshape", {weight, call("Shape", in)[0]}));
  });
  expect_near(graph.run({x})[0], call("Neg", {weight})[0]);
  call_into("Neg", {x}, {weight});
  expect_near(graph.run({x})[0], x);
}

TEST(Graph, ALongChainTakesTurnsInTwoBuffers) {
  const Device gpu("gpu");
  const Tensor x = wave(gpu, {64, 64}, 0.1);
  const Graph graph({x}, [](Tensors in) {
    for (int i = 0; i < 21; ++i) in = call("Transpose", in);
    return in;
  });
  for (int run = 0; run < 3; ++run)
    EXPECT_EQ(graph.run({x})[0].read<float>()[1], x.read<float>()[64]);
  // Those two, the input and the output.
  EXPECT_EQ(gpu.memory().peak_bytes, 4U * 64 * 64 * 4);
}

TEST(Graph, ThreadsShareOne) {
  const Device gpu("gpu");
  const Graph graph({wave(gpu, {8, 8}, 1)}, [](Tensors in) {
    for (int i = 0; i < 20; ++i) in = call("Transpose", in);
    return in;
  });
  std::vector<std::thread> threads;
  for (int thread = 1; thread <= 3; ++thread) {
    threads.emplace_back([&, thread] {
      const Tensor x = wave(gpu, {8, 8}, thread);
      for (int run = 0; run < 10; ++run) expect_near(graph.run({x})[0], x);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST(Graph, RefusesWhatItCouldNotReplay) {
  const Device device("cpu");
  const Tensor x = wave(device, {2, 2}, 1);
  Tensor escaped;
  const Graph graph({x},
                    [&](const Tensors& in) { return Tensors{escaped = matmul(in[0], in[0])}; });
  EXPECT_TRUE(is_refused("stand-in", [&] { (void)escaped.read<float>(); }));
  EXPECT_TRUE(is_refused("stand-in", [&] { matmul(x, escaped); }));
  EXPECT_TRUE(is_refused("is float32 [4]; it was recorded with float32 [2, 2]",
                         [&] { (void)graph.run({wave(device, {4}, 1)}); }));
  EXPECT_TRUE(is_refused("2 inputs were given", [&] { (void)graph.run({x, x}); }));
  EXPECT_TRUE(is_refused("Device", [&] { (void)graph.run({wave(Device("cpu"), {2, 2}, 1)}); }));
  EXPECT_TRUE(is_refused("the host must know it", [&] {
    Graph({x, device.upload(Shape{4}, {1})}, [](const Tensors& in) { return call("Reshape", in); });
  }));
}

TEST(Graph, NeedsACountAndChecksItOnEveryRun) {
  for (const char* which : {"gpu", "cpu"}) {
    const Device device(which);
    const Tensor one = device.upload(std::vector{0, 7, 0}, {3});
    const Tensor two = device.upload(std::vector{0, 7, 7}, {3});
    const auto recorded = [&](const NonZeroOptions& options) {
      return Graph({one}, [&](const Tensors& in) { return Tensors{non_zero(in[0], options)}; });
    };
    EXPECT_TRUE(is_refused("which a recording lacks; give count", [&] { recorded({}); }));
    EXPECT_EQ(recorded({.count = 1}).run({one})[0].read<Int>(), Shape{1});
    for (const Int count : {0, 1}) {
      EXPECT_TRUE(is_refused("but 2 elements are selected",
                             [&] { (void)recorded({.count = count}).run({two})[0].read<Int>(); }));
    }
  }
}

TEST(MemoryPlan, NoTwoLivingTensorsShareABuffer) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Rng rng(seed);
    std::vector<Lifetime> lives(30);
    for (Lifetime& life : lives) {
      life.bytes = rng.between(1, 6);
      life.first = static_cast<std::size_t>(rng.between(0, 20));
      life.last = life.first + static_cast<std::size_t>(rng.between(0, 5));
    }
    const MemoryPlan plan = plan_memory(lives);
    EXPECT_LT(plan.buffer_bytes.size(), lives.size());
    for (std::size_t i = 0; i < lives.size(); ++i) {
      EXPECT_GE(plan.buffer_bytes[plan.buffer_of[i]], lives[i].bytes);
      for (std::size_t j = 0; j < i; ++j) {
        EXPECT_TRUE(plan.buffer_of[i] != plan.buffer_of[j] || lives[i].last < lives[j].first ||
                    lives[j].last < lives[i].first);
      }
    }
  }
}

}  // namespace
}  // namespace wgk
