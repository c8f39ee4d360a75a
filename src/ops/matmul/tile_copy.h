#pragma once

// How a workgroup's threads share the copy of one step of an operand, for tile_loader.wgsl.

#include <string>

#include "core/plan.h"

namespace wgk::matmul {

/// One step along K of A or B. A line is a row or a column, whichever is contiguous in storage.
/// Workgroup memory holds it in vectors of 16 bytes.
struct TileCopy {
  /// "a" or "b".
  std::string_view name;
  /// The tile's size along M or N, and along K.
  Int side = 0;
  Int k = 0;
  /// The elements in one vector.
  Int vector = 0;
  bool along_k = true;
  /// Whether each vector can be one load.
  bool aligned = false;
  /// Its lines run along K, but lie across K in workgroup memory.
  bool transposed = false;
  /// An odd pitch spreads a column of vectors over all memory banks.
  bool odd_pitch = false;
  /// A vector across K holds elements a quarter of the tile apart, rather than neighbours.
  bool interleaved = false;

  /// The elements in one load. To transpose unaligned lines, a thread takes one element of each, so
  /// that neighbouring threads still read neighbours.
  [[nodiscard]] Int width() const { return transposed && !aligned ? 1 : vector; }
  /// The loads that a line takes, each by another thread.
  [[nodiscard]] Int slots() const { return (along_k ? k : side) / width(); }
  /// In vectors of workgroup memory: from one line to the next, and in all.
  [[nodiscard]] Int pitch() const;
  [[nodiscard]] Int size() const;
};

/// Adds to the template's record `a` or `b` which thread copies what.
void set_tile_copy(Dispatch& dispatch, const TileCopy& copy);

}  // namespace wgk::matmul
