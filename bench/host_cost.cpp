// What a call costs the host, through the public API: its first time, and every later time.

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <vector>

#include "wgk/wgk.h"

namespace {

/// Several submits' worth, and too few for the host to have to wait for the device.
constexpr int kCalls = 1024;
constexpr int kSamples = 15;

double microseconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

void measure(const wgk::Device& gpu, const char* name, const std::function<wgk::Tensor()>& call) {
  gpu.wait();
  const double first = microseconds([&] {
    call();
    gpu.wait();
  });
  std::vector<double> samples;
  for (int sample = 0; sample < kSamples; ++sample) {
    samples.push_back(microseconds([&] {
      for (int i = 0; i < kCalls; ++i) call();
    }));
    gpu.wait();
  }
  std::ranges::sort(samples);
  std::cout << name << ": first call " << first / 1000 << " ms, then "
            << samples[kSamples / 2] / kCalls << " us to enqueue\n";
}

}  // namespace

int main() try {
  const wgk::Device gpu("gpu");
  std::cout << gpu.name() << '\n';
  const auto square = [&]<class T>(std::int64_t side, T value) {
    return gpu.upload(std::vector<T>(static_cast<std::size_t>(side * side), value), {side, side});
  };
  const wgk::Tensor x = square(128, 1.0F);
  const wgk::Tensor indices = square(128, std::int32_t{1});
  measure(gpu, "Gemm", [&] { return wgk::gemm(x, x, x, {.trans_b = true}); });
  measure(gpu, "TransposeMatMul", [&] { return wgk::transpose_matmul(x, x); });
  measure(gpu, "ReduceProd", [&] { return wgk::reduce_prod(x, {.axes = {1}}); });
  measure(gpu, "GatherElements", [&] { return wgk::gather_elements(x, indices); });
  measure(gpu, "Concat", [&] { return wgk::concat({x, x}, 1); });

  // The largest tile is the slowest shader to compile.
  const wgk::Tensor large = square(4095, 1.0F);
  gpu.wait();
  const double first = microseconds([&] {
    wgk::gemm(large, large, large);
    gpu.wait();
  });
  std::cout << "Gemm 4095: first call " << first / 1000 << " ms\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
