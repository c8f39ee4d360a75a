#pragma once

#include <vector>

#include "runtime/engine.h"

namespace wgk {

/// A kernel that computes nothing useful, to load a GPU or to measure its limits.
class Probe {
 public:
  enum class Kind : std::uint8_t { spin, copy, fma, tensor };

  Probe(Engine& gpu, Kind kind);

  void run() const { engine_->run(call_, inputs_, options_); }
  /// In one run: bytes for a copy, else operations.
  [[nodiscard]] double work() const { return work_; }

 private:
  Engine* engine_;
  Call call_;
  std::vector<Value> inputs_;
  RunOptions options_;
  double work_ = 0;
};

}  // namespace wgk
