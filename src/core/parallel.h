#pragma once

#include <functional>

#include "core/numbers.h"

namespace wgk {

/// Calls `work(begin, end)` on ranges that cover [0, count), on several threads where that pays.
/// `cost` is about how many arithmetic steps one item takes. Rethrows what `work` throws.
void parallel_for(Int count, Int cost, const std::function<void(Int, Int)>& work);

}  // namespace wgk
