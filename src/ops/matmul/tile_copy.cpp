#include "ops/matmul/tile_copy.h"

#include <algorithm>

#include "core/text.h"

namespace wgk::matmul {

Int TileCopy::pitch() const {
  return ((along_k && !transposed ? k : side) / vector) | (odd_pitch ? 1 : 0);
}

Int TileCopy::size() const { return (along_k && !transposed ? side : k) * pitch(); }

// A thread copies one slot of several blocks of lines. A block is one line, or to transpose, the
// four whose elements make a vector.
void set_tile_copy(Dispatch& dispatch, const TileCopy& copy) {
  const auto set = [&](std::string_view field, Parameter value) {
    dispatch.set(text("{}.{}", copy.name, field), std::move(value));
  };
  const Int lines = copy.along_k ? copy.side : copy.k;
  const Int block = copy.transposed ? 4 : 1;
  const Int blocks = lines / block;
  // Every thread that takes part has as many.
  Int blocks_at_once = std::min(blocks, dispatch.threads / copy.slots());
  while (blocks % blocks_at_once != 0) --blocks_at_once;
  // Interleaving parts the lines of a block, or else the elements of a load.
  const bool lines_apart = copy.interleaved && copy.transposed;
  const bool elements_apart = copy.interleaved && !copy.along_k;
  const Int block_step = lines_apart ? 1 : block;
  const Int line_step = lines_apart ? blocks : 1;

  set("transposed", copy.transposed);
  set("interleaved", copy.interleaved);
  set("pitch", copy.pitch());
  set("size", copy.size());
  set("lines", lines);
  set("slots", copy.slots());
  set("width", copy.width());
  // In elements: between those of one load, and between the loads of neighbouring threads.
  set("spacing", elements_apart ? copy.slots() : 1);
  set("slot_step", elements_apart ? 1 : copy.width());
  // In lines, between the starts of neighbouring blocks.
  set("block_step", block_step);
  set("blocks_at_once", blocks_at_once);
  // Those that take part.
  set("threads", blocks_at_once * copy.slots());
  // For each of a thread's loads: how many lines after its first.
  std::vector<Int> line_offsets;
  for (Int load = 0; load < blocks / blocks_at_once * block; ++load) {
    line_offsets.push_back(load / block * blocks_at_once * block_step + load % block * line_step);
  }
  set("line_offsets", line_offsets);
}

}  // namespace wgk::matmul
