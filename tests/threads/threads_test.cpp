// Built with ThreadSanitizer.

#include <gtest/gtest.h>

#include <thread>
#include <vector>

#include "wgk/wgk.h"

namespace {

using Floats = std::vector<float>;

template <class Work>
void on_four_threads(const Work& work) {
  std::vector<std::jthread> threads;
  for (int id = 1; id <= 4; ++id) threads.emplace_back(work, static_cast<float>(id));
}

TEST(Threads, ShareOneDeviceAndItsTensors) {
  for (const char* which : {"gpu", "cpu"}) {
    const wgk::Device device(which);
    const wgk::Tensor shared = device.upload(Floats{2, 3}, {2});
    on_four_threads([&](float id) {
      for (std::int64_t size = 1; size <= 40; ++size) {
        Floats values(static_cast<std::size_t>(size), 1);
        values.back() = id;
        const wgk::Tensor both = wgk::concat({shared, device.upload(values, {size})}, 0);
        EXPECT_EQ(wgk::reduce_prod(both).read<float>(), Floats{6 * id});
        const wgk::MemoryUse use = device.memory();
        EXPECT_GE(use.peak_bytes, use.live_bytes + use.pooled_bytes);
        if (size % 3 == 0) device.trim();
        if (size % 5 == 0) device.wait();
        device.submit();
      }
    });
  }
}

TEST(Threads, OpenDevicesSideBySideAndLetAnotherThreadFreeThem) {
  std::vector<wgk::Tensor> results(4);
  on_four_threads([&](float id) {
    const wgk::Tensor x = wgk::Device("gpu").upload(Floats{2, id}, {2});
    results[static_cast<std::size_t>(id) - 1] = wgk::reduce_prod(x);
  });
  on_four_threads([&](float id) {
    const wgk::Tensor last = std::move(results[4 - static_cast<std::size_t>(id)]);
    EXPECT_EQ(last.read<float>(), Floats{2 * (5 - id)});
  });
}

TEST(Threads, EachLearnsOfItsOwnBadIndexWhoeverReadsFirst) {
  const wgk::Device gpu("gpu");
  const wgk::Tensor data = gpu.upload(Floats{2, 3}, {2});
  const wgk::Tensor bad = gpu.upload(std::vector<std::int32_t>{2}, {1});
  on_four_threads([&](float /*id*/) {
    for (int i = 0; i < 20; ++i) {
      const wgk::Tensor gathered = wgk::gather_elements(data, bad);
      std::this_thread::yield();
      EXPECT_THROW((void)gathered.read<float>(), wgk::Error);
    }
  });
}

}  // namespace
