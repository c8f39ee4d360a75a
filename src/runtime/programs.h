#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/planner.h"
#include "runtime/fault_log.h"
#include "runtime/recorder.h"
#include "shader/kernel.h"

namespace wgk {

/// A dispatch, or a share of a huge one, that lacks only its tensors.
struct Launch {
  Handle pipeline = 0;
  BufferRange uniforms;
  std::vector<Segment> segments;
  bool checks_indices = false;
  std::array<std::uint32_t, 2> grid{};
  /// An estimate: see work.h.
  double work = 0;
};

/// A plan, compiled.
struct Program {
  std::vector<Int> scratch_bytes;
  std::vector<Launch> launches;
};

/// The caches that make a repeated call cheap: programs by call, and pipelines by shader.
class Programs {
 public:
  Programs(Recorder& recorder, FaultLog& faults, PlanSource plans)
      : recorder_(&recorder), faults_(&faults), plans_(std::move(plans)) {}
  Programs(const Programs&) = delete;
  Programs& operator=(const Programs&) = delete;
  Programs(Programs&&) = delete;
  Programs& operator=(Programs&&) = delete;
  ~Programs() { clear(); }

  [[nodiscard]] Plan plan(const Call& call, const Choice& choice) const;
  /// The reference holds until the next get.
  const Program& get(const Call& call, const Choice& choice);

  [[nodiscard]] std::size_t pipeline_count() const { return pipelines_.size(); }

 private:
  void add_launches(const Dispatch& dispatch, const Call& call, std::vector<Launch>& launches);
  Handle pipeline_for(const Kernel& kernel);
  BufferRange store_uniforms(std::span<const std::byte> bytes);
  void clear() noexcept;

  Recorder* recorder_;
  FaultLog* faults_;
  PlanSource plans_;
  std::unordered_map<std::string, Program> programs_;
  std::unordered_map<std::string, Handle> pipelines_;
  /// Uniforms are written once, packed into pages, the last of which is `page_used_` full.
  std::vector<Handle> pages_;
  Int page_used_ = 0;
  std::string key_;
};

}  // namespace wgk
