#pragma once

#include <string>

#include "runtime/engine.h"

namespace wgk {

/// The plan for a call, and why each other variant was passed over, for people to read.
std::string explain(Engine& engine, const Call& call, const Choice& choice, bool with_wgsl);

}  // namespace wgk
