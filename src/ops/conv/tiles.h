#pragma once

// The tiles of a packed convolution whose results have their channels last. It has few columns and
// a short K more often than a matmul does, and its steps also find their taps. The costs are
// least-squares fits to the layers of bench/peers/conv_layers.py on an H200.

#include <array>

#include "ops/matmul/rated_tile.h"

namespace wgk::conv {

using matmul::Use;

/// The last two need patches that run along K.
constexpr std::array<matmul::RatedTile, 8> kFloatTiles{{
    {{128, 128, 16, 8, 8, 2, 2}, 1.41, 1.62, 2.23, 2.53, Use::either},
    {{64, 64, 16, 8, 4, 2}, 0.391, 0.592, 0.73, 0.97, Use::split},
    {{64, 64, 16, 4, 4, 2}, 0.398, 0.572, 0.64, 0.92, Use::whole},
    {{32, 64, 16, 4, 4, 2}, 0.205, 0.38, 0.38, 0.85, Use::whole},
    {{64, 32, 16, 4, 4, 2}, 0.201, 0.394, 0.46, 0.88, Use::either},
    {{128, 16, 16, 4, 4, 1}, 0.275, 0.537, 0.35, 0.87, Use::whole},
    {{32, 32, 32, 2, 4, 2}, 0.3, 0.449, 0.46, 0.71, Use::whole},
    {{16, 16, 64, 1, 4, 2}, 0.25, 0.47, 0.34, 0.89, Use::whole},
}};

constexpr std::array<matmul::RatedTile, 8> kTensorTiles{{
    {{128, 256, 32, 64, 64}, 0.546, 0.822, 5.61, 5.17, Use::whole},
    {{128, 128, 64, 64, 32}, 0.737, 1.017, 3.41, 4.22, Use::either},
    {{64, 64, 64, 32, 32}, 0.273, 0.486, 1.0, 1.66, Use::whole},
    {{64, 64, 32, 32, 32}, 0.125, 0.405, 0.71, 1.3, Use::whole},
    {{128, 32, 32, 32, 32}, 0.169, 0.411, 0.83, 1.58, Use::whole},
    {{64, 32, 64, 16, 32}, 0.18, 0.415, 0.56, 1.22, Use::whole},
    {{32, 64, 128, 16, 16}, 0.578, 0.716, 1.54, 1.33, Use::either},
    {{32, 32, 128, 16, 16}, 0.321, 0.531, 0.67, 1.06, Use::whole},
}};

}  // namespace wgk::conv
