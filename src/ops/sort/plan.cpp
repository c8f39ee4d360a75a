// Every pass works on entries: an element's position, under a key whose order is the one wanted.
// No two entries of a row are equal, so any network of comparisons gives the stable result.

#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "core/dtype.h"
#include "ops/compose.h"
#include "ops/sort/sort.h"

namespace wgk::sort {
namespace {

/// As in bitonic.wgsl.
constexpr Int kEntriesPerThread = 8;
/// Below this many elements for each one that is kept, chunks are too short to save a pass.
constexpr Int kLeastChunkedRatio = 64;

/// What is left of `length` entries where each `span` of them keeps its first `k`.
Int kept_of(Int length, Int span, Int k) {
  return length / span * std::min(span, k) + std::min(length % span, k);
}

/// The high word of infinity, with the sign bit at its top.
Int infinity_of(DType dtype) {
  if (dtype == DType::float64) return 0x7ff00000;
  return dtype == DType::float16 ? 0x7c000000 : 0x7f800000;
}

/// What the first pass of a selection reads for each row.
struct Source {
  /// "elements" of X, "entries", or "members" of the chunks that the entries lie in.
  std::string kind;
  Int length = 0;
  std::optional<Slot> entries;
};

class Sorter {
 public:
  explicit Sorter(Planner& planner)
      : planner_(&planner),
        axis_(sorted_axis(planner.call())),
        rows_(axis_.outer * axis_.inner),
        k_(planner.call().integer("k")),
        x_(planner.input(0)),
        entry_bytes_(size_of(x_.dtype) == 8 ? 16 : 8),
        threads_(planner.tunable("WORKGROUP_SIZE", 16 * kKiB / entry_bytes_ / kEntriesPerThread)),
        tile_(threads_ * kEntriesPerThread) {
    if (axis_.inner == 1) return;
    const ShapedSlot columns = x_.shaped({axis_.outer, axis_.size, axis_.inner});
    x_ = compose(planner, "Transpose", {{"perm", Shape{0, 2, 1}}}, {columns})[0].slot;
  }

  void by_tiles() { select({.kind = "elements", .length = axis_.size}, std::nullopt); }

  /// The k best elements lie in the k chunks whose own best are best, so only those are sorted.
  void by_chunks() {
    // About as many entries in the one selection as in the other, unless that leaves cores idle.
    const auto balanced = static_cast<Int>(std::sqrt(static_cast<double>(axis_.size * k_)));
    const Int filling = std::min(planner_->device().cores() * 512 / rows_, axis_.size / 16);
    chunks_ = std::min(ceil_pow2(std::max(balanced, filling)), floor_pow2(axis_.size));
    const Slot leaders = scratch(chunks_);
    Dispatch& dispatch = add("sort/chunk_leaders.wgsl", ceil_div(rows_ * chunks_, threads_));
    connect(dispatch, {.kind = "elements", .length = axis_.size}, leaders, chunks_);
    const Slot best = scratch(k_);
    select({"entries", chunks_, leaders}, best);
    select({"members", k_ * ceil_div(axis_.size, chunks_), best}, std::nullopt);
  }

 private:
  /// Puts the first k entries of each row, in order, into `result`, or else into the outputs.
  void select(Source source, const std::optional<Slot>& result) {
    // The length of the sorted runs in the source, once merging them beats sorting tiles again.
    Int run = 0;
    std::array<std::optional<Slot>, 2> buffers;
    for (bool last = false; !last; std::swap(buffers[0], buffers[1])) {
      const Int span = run == 0 ? tile_ : 2 * run;
      const Int kept = kept_of(source.length, span, k_);
      last = source.length <= span;
      if (!last && !buffers[0]) buffers[0] = scratch(kept);
      Dispatch& dispatch = run == 0 ? sort_tiles(source.length) : merge_runs(source.length, run);
      dispatch.workgroup_bytes = tile_ * entry_bytes_;
      connect(dispatch, source, last ? result : buffers[0], kept);
      source = {"entries", kept, buffers[0]};
      if (4 * k_ > tile_) run = std::min(span, k_);
    }
  }

  Dispatch& sort_tiles(Int length) {
    const Int span = std::min(ceil_pow2(length), tile_);
    const Int tiles = ceil_div(length, tile_);
    return add("sort/sort_tiles.wgsl", tiles * ceil_div(rows_, tile_ / span))
        .uniform("tiles", tiles)
        .uniform("span", span)
        .uniform("run", std::min(ceil_pow2(k_), span));
  }

  Dispatch& merge_runs(Int length, Int run) {
    const Int pairs = ceil_div(length, 2 * run);
    const Int merged = std::min(2 * run, k_);
    const Int tiles = ceil_div(merged, tile_);
    return add("sort/merge_runs.wgsl", rows_ * pairs * tiles)
        .uniform("pairs", pairs)
        .uniform("tiles", tiles)
        .uniform("run", run)
        .uniform("merged", merged);
  }

  Dispatch& add(std::string shader, Int groups) {
    Dispatch& dispatch = planner_->dispatch(std::move(shader), threads_, groups);
    set_keys(dispatch, x_.dtype, planner_->call().flag("largest"));
    return dispatch.uniform("rows", rows_)
        .uniform("size", axis_.size)
        .uniform("inner", axis_.inner)
        .uniform("chunks", chunks_)
        .uniform("k", k_);
  }

  /// Binds what entries.wgsl reads and writes.
  void connect(Dispatch& dispatch, const Source& source, const std::optional<Slot>& sink,
               Int kept) {
    const DType bits = bits_dtype(size_of(x_.dtype));
    const Access access = vec4_if(entry_bytes_ == 16);
    dispatch.set("SOURCE", source.kind)
        .set("FINAL", !sink)
        .uniform("length", source.length)
        .uniform("kept", kept);
    if (source.kind != "entries" || !sink) dispatch.reads("x", x_.as(bits));
    if (source.entries) dispatch.reads("entries", *source.entries, access);
    if (sink) {
      dispatch.writes("sorted", *sink, access);
    } else {
      dispatch.writes("values", planner_->output(0).as(bits))
          .writes("indices", planner_->output(1));
    }
  }

  Slot scratch(Int entries_per_row) {
    const Int entries = rows_ * entries_per_row;
    return entry_bytes_ == 16 ? planner_->scratch(DType::uint32, 4 * entries)
                              : planner_->scratch(DType::uint64, entries);
  }

  Planner* planner_;
  AroundAxis axis_;
  Int rows_;
  Int k_;
  /// With the sorted axis last.
  Slot x_;
  Int entry_bytes_;
  Int threads_;
  Int tile_;
  Int chunks_ = 0;
};

Verdict judge_chunks(const Call& call, const Capabilities& device) {
  const Int size = sorted_axis(call).size;
  const Int k = call.integer("k");
  if (size < 4 * k) return Verdict::cannot("k is over a quarter of the axis");
  if (size < kLeastChunkedRatio * k) return Verdict::could("k is a large part of the axis");
  return call.inputs[0].size() > device.cores() * 4096
             ? Verdict::should()
             : Verdict::could("all tiles are sorted side by side, in fewer passes");
}

}  // namespace

void set_keys(Dispatch& dispatch, DType dtype, bool largest_first) {
  const Int flip = largest_first ? -1 : 0;
  dispatch.set("BITS", static_cast<Int>(8 * size_of(dtype)))
      .set("FLOAT", is_float(dtype))
      .uniform("infinity", infinity_of(dtype))
      .uniform("flip_low", flip)
      .uniform("flip_high", is_signed_integer(dtype) ? ~flip ^ 0x7fffffff : flip);
}

std::vector<Variant> variants() {
  const Tunable threads{.name = "WORKGROUP_SIZE", .values = {32, 64, 128, 256, 512}};
  return {{.name = "chunks",
           .summary = "one pass finds each chunk's best element; only the k best chunks are sorted",
           .tunables = {threads},
           .judge = judge_chunks,
           .plan = [](Planner& planner) { Sorter(planner).by_chunks(); }},
          {.name = "bitonic",
           .summary = "sorts tiles in workgroup memory, then sorts or merges what each keeps",
           .tunables = {threads},
           .plan = [](Planner& planner) { Sorter(planner).by_tiles(); }}};
}

}  // namespace wgk::sort
