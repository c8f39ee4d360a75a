#pragma once

#include <memory>
#include <string_view>

#include "runtime/engine.h"

namespace wgk {

/// `which` as Device takes it. A GPU engine plans with the user's tuning file.
std::shared_ptr<Engine> open_engine(std::string_view which, const Restrictions& restrictions = {});

}  // namespace wgk
