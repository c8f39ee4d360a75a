// One pass counts the selected elements of each split. A second numbers them, from the sum of the
// counts before its split, and writes where they lie.

#include <optional>
#include <utility>

#include "core/dtype.h"
#include "ops/compose.h"
#include "ops/scan/scan.h"

namespace wgk::scan {
namespace {

/// As in selected.wgsl.
constexpr Int kTestsPerThread = 8;

class Compaction {
 public:
  explicit Compaction(Planner& planner)
      : planner_(&planner),
        tested_(tested_count(planner.call())),
        threads_(planner.tunable("WORKGROUP_SIZE", 256)) {
    const Int tile = threads_ * kTestsPerThread;
    const Int tiles = ceil_div(tested_, tile);
    // Two tiles in turn take less time than a second dispatch.
    const Int spread = tiles <= 2 ? 2 : ceil_div(tiles, planner.device().cores() * 8);
    share_ = std::min(spread, kMostTiles) * tile;
    splits_ = ceil_div(tested_, share_);
  }

  void count_into(const Slot& count) {
    if (splits_ == 0) {
      compose(*planner_, "ConstantOfShape", {{"input", Shape{}}, {"value", Int{0}}}, {}, {count});
    } else if (splits_ == 1) {
      count_splits(count);
    } else {
      const Slot counts = count_splits(planner_->scratch(DType::int64, splits_));
      compose(*planner_, "ReduceSum", {}, {counts.shaped({splits_})}, {count});
    }
  }

  /// Writes the selected elements' coordinates in `shape`, axis after axis, and checks the count.
  void locate_into(const Slot& coordinates, const Shape& shape) {
    if (splits_ == 0) return;
    std::optional<Slot> counts;
    if (splits_ > 1) counts = count_splits(planner_->scratch(DType::int64, splits_));
    Shape sizes(shape.rbegin(), shape.rend());
    sizes.resize(kMaxRank);
    Dispatch& dispatch = add("scan/compact.wgsl");
    dispatch.checks_indices = true;
    dispatch.workgroup_bytes += 4 * threads_ * kTestsPerThread;
    dispatch.set("CARRIES", counts.has_value())
        .set("AXES", coordinates.bytes > 0 ? kMaxRank : 0)
        .uniform("count", planner_->call().integer(kCount))
        .uniform("rank", std::ssize(shape))
        .uniforms_for("size", sizes);
    if (counts) dispatch.reads("counts", *counts);
    if (coordinates.bytes > 0) dispatch.writes("y", coordinates);
  }

 private:
  Slot count_splits(const Slot& counts) {
    add("scan/count.wgsl").writes("counts", counts);
    return counts;
  }

  Dispatch& add(std::string shader) {
    const Slot x = planner_->input(planner_->call().inputs.size() - 1);
    const std::size_t bytes = size_of(x.dtype);
    const Int sign = Int{1} << std::min<std::size_t>(8 * bytes - 1, 31);
    Dispatch& dispatch = planner_->dispatch(std::move(shader), threads_, splits_);
    dispatch.workgroup_bytes = 4 * threads_;
    return dispatch.reads("x", x.as(bits_dtype(bytes)), Access::vec4)
        .set("WIDE", bytes == 8)
        .uniform("magnitude", is_float(x.dtype) ? sign - 1 : -1)
        .uniform("tested", tested_)
        .uniform("share", share_);
  }

  Planner* planner_;
  Int tested_;
  Int threads_;
  Int share_ = 0;
  Int splits_ = 0;
};

void plan_compress(Planner& planner) {
  const auto [outer, size, inner] = compressed_axis(planner.call());
  const Int kept = planner.call().integer(kCount);
  const bool empty = planner.output().bytes == 0;
  const Slot positions = empty ? Slot{} : planner.scratch(DType::int64, kept);
  Compaction(planner).locate_into(positions, {size});
  if (empty) return;
  compose(planner, "Gather", {{"axis", Int{1}}},
          {planner.input(0).shaped({outer, size, inner}), positions.shaped({kept})},
          {planner.output()});
}

Variant splits_variant(std::string_view summary, void (*plan)(Planner&)) {
  return {.name = "splits",
          .summary = summary,
          .tunables = {{.name = "WORKGROUP_SIZE", .values = {64, 128, 256, 512, 1024}}},
          .plan = plan};
}

}  // namespace

Variant counter_variant() {
  return splits_variant("counts each split, and adds the counts",
                        [](Planner& planner) { Compaction(planner).count_into(planner.output()); });
}

Variant non_zero_variant() {
  return splits_variant(
      "counts each split, then scans it for the coordinates", [](Planner& planner) {
        Compaction(planner).locate_into(planner.output(), planner.call().inputs[0].shape);
      });
}

Variant compress_variant() {
  return splits_variant("scans the condition for positions, and gathers them", plan_compress);
}

}  // namespace wgk::scan
