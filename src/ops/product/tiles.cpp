#include "ops/product/tiles.h"

#include <algorithm>
#include <limits>

namespace wgk::product {
namespace {

constexpr double kSumPassMicroseconds = 2.2;
/// Partial sums written and read back, for each core in a microsecond.
constexpr double kPartialSumsPerMicrosecond = 5000;

double microseconds(const RatedTile& rated, Int splits, const Product& p, Int cores) {
  const Tile& tile = rated.tile;
  const Int groups = count(p.batch) * ceil_div(p.m, tile.m) * ceil_div(p.n, tile.n) * splits;
  const auto steps = static_cast<double>(ceil_div(ceil_div(p.k, splits), tile.k));
  const auto more_groups = static_cast<double>(ceil_div(groups, cores) - 1);
  const double multiply = rated.lone_ends + steps * rated.lone_step +
                          more_groups * (rated.busy_ends + steps * rated.busy_step);
  if (splits == 1) return multiply;
  const auto sums = static_cast<double>(count(p.batch) * p.m * p.n * splits);
  return multiply + kSumPassMicroseconds +
         sums / (kPartialSumsPerMicrosecond * static_cast<double>(cores));
}

}  // namespace

std::pair<Tile, Int> cheapest(std::span<const RatedTile> tiles, const Product& p,
                              const Capabilities& device) {
  const std::vector<Int> split_counts = split_k_tunable().values;
  std::pair<Tile, Int> best;
  double least = std::numeric_limits<double>::infinity();
  for (const RatedTile& rated : tiles) {
    for (const Int splits : split_counts) {
      if (splits > most_splits(p, device)) break;
      const double cost = microseconds(rated, splits, p, device.cores());
      if (cost >= least) continue;
      least = cost;
      best = {rated.tile, splits};
    }
  }
  return best;
}

Staging staging_of(const Factor& factor, Int side, Int tile_k, Int run, bool padded) {
  const Int runs = (factor.along_k ? tile_k : side) / run;
  return {.lines = factor.along_k ? side : tile_k, .runs = runs, .pitch = padded ? runs | 1 : runs};
}

void set_staging(Dispatch& dispatch, const Tile& tile, Int run, const Staging& a,
                 const Staging& b) {
  require(dispatch.threads >= std::max(a.runs, b.runs), "too few threads to copy a line of a tile");
  dispatch.set("TILE_M", tile.m)
      .set("TILE_N", tile.n)
      .set("TILE_K", tile.k)
      .set("RUN", run)
      .set("A_PITCH", a.pitch)
      .set("B_PITCH", b.pitch);
}

}  // namespace wgk::product
