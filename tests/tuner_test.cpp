#include <gtest/gtest.h>

#include "tuner/search.h"

namespace wgk {
namespace {

TEST(Tuner, StepsPastValuesBetweenPowersOfTwo) {
  EXPECT_EQ(values_near({16, 32, 64, 80, 96, 128, 256}, 64), (std::vector<Int>{32, 80, 96, 128}));
  EXPECT_EQ(values_near({0, 1, 2, 3}, 0), (std::vector<Int>{1}));
  EXPECT_EQ(values_near({1, 8, 64, 512}, 20), (std::vector<Int>{8, 64}));
}

}  // namespace
}  // namespace wgk
