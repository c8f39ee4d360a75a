#include "runtime/programs.h"

#include <algorithm>

#include "core/planner.h"
#include "core/text.h"
#include "runtime/key.h"

namespace wgk {
namespace {

/// Past this many, all are dropped: planning again is cheap, and pipelines stay.
constexpr std::size_t kMostPrograms = 4096;
constexpr Int kPageBytes = 64 * kKiB;
constexpr Int kBindingAlignment = 256;

template <class T>
void append_list(std::string& key, const std::vector<T>& values) {
  append_key(key, values.size());
  for (const T value : values) append_key(key, value);
}

void append_call(std::string& key, const Call& call) {
  append_key(key, call.op, call.inputs.size(), call.attributes.size());
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    append_key(key, call.operand_index[i], call.inputs[i].dtype);
    append_list(key, call.inputs[i].shape);
  }
  for (const auto& [name, value] : call.attributes) {
    key += name;
    key += '=';
    if (const auto* integer = std::get_if<Int>(&value)) append_key(key, *integer);
    if (const auto* real = std::get_if<double>(&value)) append_key(key, *real);
    if (const auto* list = std::get_if<std::vector<Int>>(&value)) append_list(key, *list);
    if (const auto* words = std::get_if<std::string>(&value)) {
      append_key(key, words->size());
      key += *words;
    }
    if (const auto* reals = std::get_if<std::vector<double>>(&value)) append_list(key, *reals);
    if (const auto* tensor = std::get_if<TensorAttribute>(&value)) {
      append_key(key, tensor->dtype);
      append_list(key, tensor->shape);
      append_list(key, tensor->bytes);
    }
  }
}

}  // namespace

Plan Programs::plan(const Call& call, const Choice& choice) const {
  const Capabilities& device = recorder_->backend().capabilities();
  return choice.empty() && plans_ ? plans_(call, device) : make_plan(call, device, choice, plans_);
}

const Program& Programs::get(const Call& call, const Choice& choice) {
  key_.clear();
  append_call(key_, call);
  if (!choice.empty()) key_ += to_string(choice);
  if (const auto found = programs_.find(key_); found != programs_.end()) return found->second;

  if (programs_.size() == kMostPrograms) clear();
  const Plan planned = plan(call, choice);
  Program program{.scratch_bytes = planned.scratch_bytes};
  for (const Dispatch& dispatch : planned.dispatches) {
    within(call.op->name, [&] { add_launches(dispatch, call, program.launches); });
  }
  return programs_.emplace(key_, std::move(program)).first->second;
}

void Programs::add_launches(const Dispatch& dispatch, const Call& call,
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
         .uniforms = store_uniforms(std::as_bytes(std::span(kernel.uniform_words))),
         .segments = kernel.segments,
         .checks_indices = kernel.checks_indices,
         .grid = kernel.grid,
         .work = work * static_cast<double>(groups) / static_cast<double>(dispatch.groups)});
  }
}

Handle Programs::pipeline_for(const Kernel& kernel) {
  std::string key = kernel.key();
  if (const auto found = pipelines_.find(key); found != pipelines_.end()) return found->second;
  std::vector<BufferUse> uses{BufferUse::uniform};
  for (const Segment& segment : kernel.segments) {
    uses.push_back(segment.writes ? BufferUse::write : BufferUse::read);
  }
  if (kernel.checks_indices) uses.push_back(BufferUse::write);
  const Handle pipeline = recorder_->backend().create_pipeline(kernel.label, kernel.wgsl(), uses);
  pipelines_.emplace(std::move(key), pipeline);
  return pipeline;
}

BufferRange Programs::store_uniforms(std::span<const std::byte> bytes) {
  if (pages_.empty() || page_used_ + std::ssize(bytes) > kPageBytes) {
    pages_.push_back(recorder_->backend().create_buffer(kPageBytes, BufferUse::uniform));
    page_used_ = 0;
  }
  const BufferRange range{
      .buffer = pages_.back(), .offset = page_used_, .bytes = std::ssize(bytes)};
  // No waiting dispatch reads this range, so the write need not be ordered after them.
  recorder_->backend().write(range.buffer, range.offset, bytes);
  page_used_ += round_up(range.bytes, kBindingAlignment);
  return range;
}

void Programs::clear() noexcept {
  programs_.clear();
  for (const Handle page : pages_) recorder_->destroy_buffer(page);
  pages_.clear();
}

}  // namespace wgk
