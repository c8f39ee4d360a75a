#pragma once

// One function for each operator: a typed spelling of wgk::call. generated.h has those that the
// registry spells, and the other headers those with a form of their own.

#include "wgk/call.h"             // IWYU pragma: export
#include "wgk/ops/concat.h"       // IWYU pragma: export
#include "wgk/ops/elementwise.h"  // IWYU pragma: export
#include "wgk/ops/fill.h"         // IWYU pragma: export
#include "wgk/ops/gather.h"       // IWYU pragma: export
#include "wgk/ops/generated.h"    // IWYU pragma: export
#include "wgk/ops/normalize.h"    // IWYU pragma: export
#include "wgk/ops/product.h"      // IWYU pragma: export
#include "wgk/ops/quantized.h"    // IWYU pragma: export
#include "wgk/ops/reduce.h"       // IWYU pragma: export
#include "wgk/ops/strided.h"      // IWYU pragma: export
#include "wgk/ops/view.h"         // IWYU pragma: export
