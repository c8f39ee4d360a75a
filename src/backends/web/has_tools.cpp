#include "core/op.h"

// The module for browsers overrides it.
[[gnu::weak]] const bool wgk::kHasTools = true;
