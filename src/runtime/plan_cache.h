#pragma once

#include <memory>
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
  std::vector<std::uint32_t> uniform_words;
  std::vector<Segment> segments;
  bool checks_indices = false;
  std::array<std::uint32_t, 2> grid{};
  /// An estimate: see work.h.
  double work = 0;
  /// See PlanCache::uniforms_of.
  BufferRange stored_uniforms;
};

/// What to bind for `segment` of a tensor that starts `whole`.
BufferRange range_of(const Segment& segment, const BufferRange& whole, const Limits& limits);

struct CompiledPlan {
  std::vector<Int> scratch_bytes;
  std::vector<Launch> launches;

  [[nodiscard]] bool checks_indices() const;
};

/// The caches that make a repeated call cheap: plans by call, and pipelines by shader.
class PlanCache {
 public:
  PlanCache(Recorder& recorder, FaultLog& faults, PlanSource plans)
      : recorder_(&recorder), faults_(&faults), plans_(std::move(plans)) {}
  PlanCache(const PlanCache&) = delete;
  PlanCache& operator=(const PlanCache&) = delete;
  PlanCache(PlanCache&&) = delete;
  PlanCache& operator=(PlanCache&&) = delete;
  ~PlanCache() { clear(); }

  [[nodiscard]] Plan plan(const Call& call, const Choice& choice) const;
  /// The reference holds until the next get.
  const std::shared_ptr<CompiledPlan>& get(const Call& call, const Choice& choice);
  /// For a launch of the plan that `get` gave last. They are written when first asked for.
  BufferRange uniforms_of(Launch& launch);

  [[nodiscard]] std::size_t pipeline_count() const { return pipelines_.size(); }

 private:
  void add_launches(const Dispatch& dispatch, const Call& call, std::vector<Launch>& launches);
  Handle pipeline_for(const Kernel& kernel);
  void clear() noexcept;

  Recorder* recorder_;
  FaultLog* faults_;
  PlanSource plans_;
  std::unordered_map<std::string, std::shared_ptr<CompiledPlan>> cache_;
  std::unordered_map<std::string, Handle> pipelines_;
  /// Uniforms are written once, packed into pages, the last of which is `page_used_` full.
  std::vector<Handle> pages_;
  Int page_used_ = 0;
  std::string key_;
};

}  // namespace wgk
