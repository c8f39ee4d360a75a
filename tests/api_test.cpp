#include <gtest/gtest.h>

#include <vector>

#include "wgk/wgk.h"

namespace wgk {
namespace {

TEST(Api, MultipliesOnTheGpu) {
  const Device gpu("gpu");
  const Tensor a = gpu.upload(std::vector<float>{1, 2, 3, 4, 5, 6}, {2, 3});
  const Tensor b = gpu.upload(std::vector<float>{1, 0, 1, 0, 1, 0}, {2, 3});
  EXPECT_EQ(gemm(a, b, {.trans_b = true}).read<float>(), (std::vector<float>{4, 2, 10, 5}));
}

}  // namespace
}  // namespace wgk
