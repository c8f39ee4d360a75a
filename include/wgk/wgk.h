#pragma once

#include "wgk/device.h"  // IWYU pragma: export
#include "wgk/error.h"   // IWYU pragma: export
#include "wgk/generator.h"
#include "wgk/graph.h"   // IWYU pragma: export
#include "wgk/model.h"   // IWYU pragma: export
#include "wgk/ops.h"     // IWYU pragma: export
#include "wgk/tensor.h"  // IWYU pragma: export
#include "wgk/types.h"   // IWYU pragma: export
