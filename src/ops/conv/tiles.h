#pragma once

// The tiles of a packed convolution whose results have their channels last. It has few columns and
// a short K more often than a matmul does, and its steps also find their taps. The costs are
// least-squares fits to the layers of bench/peers/conv_layers.py on an H200.

#include <array>

#include "ops/matmul/rated_tile.h"

namespace wgk::conv {

using matmul::Use;

/// With neither the weights nor the shader's code in a cache, as in a model. The last two need
/// patches that run along K.
constexpr std::array<matmul::RatedTile, 15> kFloatTiles{{
    {{96, 256, 16, 12, 8, 2, 1}, 2.212, 2.229, 3.02, 12.99},
    {{128, 128, 16, 8, 8, 2, 2}, 1.627, 1.609, 1.89, 7.66},
    {{112, 128, 16, 14, 4, 2}, 1.54, 1.481, 1.44, 6.32},
    {{48, 128, 32, 6, 8, 2, 0, 2}, 1.33, 1.31, 2.07, 6.88},
    {{96, 64, 16, 6, 4, 2}, 0.661, 0.789, 0.78, 3.07},
    {{64, 64, 16, 8, 4, 2}, 0.416, 0.599, 0.64, 3.33},
    {{32, 64, 16, 4, 4, 2}, 0.258, 0.328, 0.38, 2.77, Use::either, 0.57},
    {{32, 64, 64, 8, 4, 1, 0, 4}, 1.037, 1.053, 1.52, 4.31},
    {{64, 32, 16, 4, 4, 2}, 0.264, 0.342, 0.35, 2.65, Use::either, 0.59},
    {{128, 16, 16, 4, 4, 1}, 0.302, 0.536, 0.3, 2.88},
    {{24, 64, 32, 6, 8, 2, 0, 4}, 0.411, 0.369, 1.23, 3.53, Use::either, 0.69},
    {{32, 32, 128, 4, 4, 1, 0, 4}, 1.125, 1.216, 1.31, 3.22},
    {{16, 32, 64, 4, 4, 2, 0, 4}, 0.423, 0.745, 0.96, 2.2},
    {{32, 32, 32, 2, 4, 2}, 0.323, 0.395, 0.47, 2.3, Use::either, 0.66},
    {{16, 16, 64, 1, 4, 2}, 0.287, 0.618, 0.3, 2.59},
}};

/// The four middle ones have a busy step a fifth above its fit, which assumed 128 cores, not 132.
constexpr std::array<matmul::RatedTile, 8> kTensorTiles{{
    {{128, 256, 32, 64, 64}, 0.546, 0.822, 5.61, 5.17, Use::whole},
    {{128, 128, 64, 64, 32}, 0.737, 1.017, 3.41, 4.22, Use::either},
    {{64, 64, 64, 32, 32}, 0.32, 0.486, 1.0, 1.66, Use::whole},
    {{64, 64, 32, 32, 32}, 0.15, 0.405, 0.71, 1.3, Use::whole},
    {{128, 32, 32, 32, 32}, 0.2, 0.411, 0.83, 1.58, Use::whole},
    {{64, 32, 64, 16, 32}, 0.21, 0.415, 0.56, 1.22, Use::whole},
    {{32, 64, 128, 16, 16}, 0.578, 0.716, 1.54, 1.33, Use::either},
    {{32, 32, 128, 16, 16}, 0.321, 0.531, 0.67, 1.06, Use::whole},
}};

}  // namespace wgk::conv
