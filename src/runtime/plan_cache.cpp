#include "runtime/plan_cache.h"

#include <algorithm>

#include "core/planner.h"
#include "core/text.h"
#include "runtime/key.h"
#include "shader/prune.h"

namespace wgk {
namespace {

/// Past this many, all are dropped: planning again is cheap, and pipelines stay.
constexpr std::size_t kMostPlans = 4096;
constexpr Int kPageBytes = 64 * kKiB;

void append_call(std::string& key, const Call& call) {
  append_key(key, call.op, call.inputs.size());
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    append_key(key, call.operand_index[i], call.inputs[i].dtype);
    append_list(key, call.inputs[i].shape);
  }
  append_attributes(key, call.attributes);
}

}  // namespace

Plan PlanCache::plan(const Call& call, const Choice& choice) const {
  const Capabilities& device = recorder_->backend().capabilities();
  return choice.empty() && plans_ ? plans_(call, device) : make_plan(call, device, choice, plans_);
}

BufferRange range_of(const Segment& segment, const BufferRange& whole, const Limits& limits) {
  const bool last = segment.offset + segment.bytes >= segment.slot.bytes;
  return {.buffer = whole.buffer,
          .offset = whole.offset + segment.offset,
          .bytes = last ? std::min(whole.bytes - segment.offset, limits.binding_bytes / 4 * 4)
                        : segment.bytes};
}

bool CompiledPlan::checks_indices() const {
  return std::ranges::any_of(launches, &Launch::checks_indices);
}

const std::shared_ptr<CompiledPlan>& PlanCache::get(const Call& call, const Choice& choice) {
  key_.clear();
  append_call(key_, call);
  if (!choice.empty()) key_ += to_string(choice);
  if (const auto found = cache_.find(key_); found != cache_.end()) return found->second;

  if (cache_.size() == kMostPlans) clear();
  const Plan planned = plan(call, choice);
  CompiledPlan compiled{.scratch_bytes = planned.scratch_bytes};
  for (const Dispatch& dispatch : planned.dispatches) {
    within(call.op->name, [&] { add_launches(dispatch, call, compiled.launches); });
  }
  return cache_.emplace(key_, std::make_shared<CompiledPlan>(std::move(compiled))).first->second;
}

void PlanCache::add_launches(const Dispatch& dispatch, const Call& call,
                             std::vector<Launch>& launches) {
  const Capabilities& device = recorder_->backend().capabilities();
  Kernel kernel(dispatch, device, faults_->code_of(*call.op));
  const Handle pipeline = pipeline_for(kernel);
  const double work = work_of(dispatch, call);
  const Int most = groups_per_launch(dispatch.groups, work, device);
  for (Int first = 0; first < dispatch.groups; first += most) {
    const Int groups = std::min(most, dispatch.groups - first);
    kernel.cover(first, groups, device.limits);
    launches.push_back(
        {.pipeline = pipeline,
         .uniform_words = kernel.uniform_words,
         .segments = kernel.segments,
         .checks_indices = kernel.checks_indices,
         .grid = kernel.grid,
         .work = work * static_cast<double>(groups) / static_cast<double>(dispatch.groups)});
  }
}

Handle PlanCache::pipeline_for(const Kernel& kernel) {
  std::string key = kernel.key();
  if (const auto found = pipelines_.find(key); found != pipelines_.end()) return found->second;
  std::vector<BufferUse> uses{BufferUse::uniform};
  for (const Segment& segment : kernel.segments) {
    uses.push_back(segment.writes ? BufferUse::write : BufferUse::read);
  }
  if (kernel.checks_indices) uses.push_back(BufferUse::write);
  const Handle pipeline =
      recorder_->backend().create_pipeline(std::string(kernel.label), pruned(kernel.wgsl()), uses);
  pipelines_.emplace(std::move(key), pipeline);
  return pipeline;
}

BufferRange PlanCache::uniforms_of(Launch& launch) {
  if (launch.stored_uniforms.buffer != 0) return launch.stored_uniforms;
  const std::span<const std::byte> bytes = std::as_bytes(std::span(launch.uniform_words));
  if (pages_.empty() || page_used_ + std::ssize(bytes) > kPageBytes) {
    pages_.push_back(recorder_->backend().create_buffer(kPageBytes, BufferUse::uniform));
    page_used_ = 0;
  }
  const BufferRange range{
      .buffer = pages_.back(), .offset = page_used_, .bytes = std::ssize(bytes)};
  // No waiting dispatch reads this range, so the write need not be ordered after them.
  recorder_->backend().write(range.buffer, range.offset, bytes);
  page_used_ += round_up(range.bytes, kBindingAlignment);
  return launch.stored_uniforms = range;
}

void PlanCache::clear() noexcept {
  cache_.clear();
  for (const Handle page : pages_) recorder_->destroy_buffer(page);
  pages_.clear();
}

}  // namespace wgk
