#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/op.h"
#include "runtime/engine.h"
#include "runtime/recorder.h"

namespace wgk {

/// Where kernels leave an index that was out of range. See shader/indices.wgsl.
class FaultLog {
 public:
  using Record = std::array<std::uint32_t, 5>;

  explicit FaultLog(Recorder& recorder) : recorder_(&recorder) {}
  FaultLog(const FaultLog&) = delete;
  FaultLog& operator=(const FaultLog&) = delete;
  FaultLog(FaultLog&&) = delete;
  FaultLog& operator=(FaultLog&&) = delete;
  ~FaultLog();

  Int code_of(const Op& op);

  /// The binding for a dispatch that may report.
  BufferRange arm();

  /// Gets the message of the next check, if that fails. Null until a dispatch may report.
  [[nodiscard]] std::shared_ptr<const std::string> pending() const { return pending_; }

  /// What to note on the results of work that reads `inputs`, and may itself report if `checks`.
  /// An error that is known already comes before one that may yet be found. Inputs may be null.
  [[nodiscard]] std::shared_ptr<const std::string> error_behind(
      bool checks, std::span<const Value> inputs) const;

  /// Throws if any dispatch since the last check has reported. The one wait also serves `along`.
  void check(const Readback& along = {});

  /// For a host that cannot wait: where armed, `copy` gets the record's range and must enqueue
  /// its reading, after which the log starts afresh. Give what arrives to raise_if_set.
  void hand_over(const std::function<void(const BufferRange&)>& copy);
  void raise_if_set(const Record& record) const;

 private:
  void wipe();

  Recorder* recorder_;
  std::vector<const Op*> ops_;
  Handle buffer_ = 0;
  std::shared_ptr<std::string> pending_;
};

}  // namespace wgk
