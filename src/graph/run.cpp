#include "graph/run.h"

#include <unordered_set>
#include <utility>

#include "core/text.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

/// Equal for tensors that share memory.
std::uintptr_t storage_of(const Value& tensor) {
  return tensor->range.buffer != 0 ? tensor->range.buffer : std::bit_cast<Handle>(tensor.get());
}

/// Into `target`, or into a new tensor where that is null.
Value copied(Engine& engine, const Value& tensor, const Value& target = nullptr) {
  RunOptions options;
  if (target) options.outputs = {target};
  return engine.call(op_named("Expand"), {{"shape", tensor->type.shape}}, {&tensor, 1}, options)[0];
}

}  // namespace

Run::Run(std::shared_ptr<const Routine> routine, std::span<const Value> inputs,
         std::vector<Target> targets, Observer observe)
    : routine_(std::move(routine)),
      engine_(routine_->context->engine.get()),
      frame_{.registers = routine_->registers, .observe = std::move(observe)},
      targets_(std::move(targets)) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Routine::Input& input = routine_->inputs[i];
    if (input.place == kNoValue) continue;
    const Value& tensor = inputs[i];
    Variable& variable = frame_.registers[input.place];
    if (input.wanted && tensor->host && stays_on_host(tensor->type)) {
      variable = on_host(*tensor->host);
    }
    variable.tensor = tensor;
  }
  if (!targets_.empty()) offer_targets(inputs);
}

Run::Run(std::shared_ptr<const Routine> routine, std::vector<Variable> inputs)
    : Run(std::move(routine), std::span<const Value>()) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Register place = routine_->inputs[i].place;
    if (place != kNoValue) frame_.registers[place] = std::move(inputs[i]);
  }
}

void Run::offer_targets(std::span<const Value> inputs) {
  std::unordered_set<std::uintptr_t> read;
  for (const Value& input : inputs) {
    if (input) read.insert(storage_of(input));
  }
  std::unordered_map<std::uintptr_t, const std::string*> written;
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    const auto& [name, tensor] = targets_[i];
    if (!tensor) continue;
    if (const auto [other, added] = written.emplace(storage_of(tensor), &name); !added) {
      refuse("the tensors for {} and {} share a buffer; each needs its own", *other->second, name);
    }
    if (read.contains(storage_of(tensor))) {
      overwrites_input_ = true;
    } else {
      direct_.emplace(routine_->outputs[i], i);
    }
  }
  frame_.target = [this](Register place, const TensorType& type) -> Value {
    const auto found = direct_.find(place);
    if (found == direct_.end()) return nullptr;
    check_target(found->second, type);
    return targets_[found->second].tensor;
  };
}

void Run::check_target(std::size_t output, const TensorType& type) const {
  const auto& [name, tensor] = targets_[output];
  if (!tensor || tensor->type == type) return;
  refuse("{} is {} {}, but the tensor for it is {} {}", name, type.dtype, type.shape,
         tensor->type.dtype, tensor->type.shape);
}

Run::Pause Run::advance() {
  while (frame_.awaited.empty() && frame_.next < routine_->code.size()) {
    routine_->code[frame_.next++](frame_);
    if (std::exchange(frame_.iterated, false)) return Pause::iteration;
  }
  return frame_.awaited.empty() ? Pause::finished : Pause::read;
}

std::vector<Value> Run::awaited() const {
  std::vector<Value> tensors;
  for (const Register place : frame_.awaited) tensors.push_back(frame_.registers[place].tensor);
  return tensors;
}

void Run::supply(std::vector<Array> elements) {
  for (std::size_t i = 0; i < frame_.awaited.size(); ++i) {
    frame_.registers[frame_.awaited[i]].elements = on_host(std::move(elements.at(i))).elements;
  }
  frame_.awaited.clear();
}

std::vector<Value> Run::results() {
  std::unordered_set<std::uintptr_t> taken;
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    check_target(i, frame_.registers[routine_->outputs[i]].type());
    if (targets_[i].tensor) taken.insert(storage_of(targets_[i].tensor));
  }
  std::vector<Value> results;
  results.reserve(routine_->outputs.size());
  for (const Register place : routine_->outputs) {
    const Variable& output = frame_.registers[place];
    const bool has_target = !targets_.empty() && targets_[results.size()].tensor;
    if (!output.tensor) {
      results.push_back(engine_->upload(*output.elements));
    } else if (has_target ? output.fresh || !overwrites_input_
                          : output.fresh && taken.insert(storage_of(output.tensor)).second) {
      results.push_back(output.tensor);
    } else {
      results.push_back(copied(*engine_, output.tensor));
    }
  }
  // Only now, since another output may have been a view of the input that this overwrites.
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    const Value& target = targets_[i].tensor;
    if (!target) continue;
    if (storage_of(results[i]) != storage_of(target)) copied(*engine_, results[i], target);
    results[i] = target;
  }
  return results;
}

Run& Run::finish(const std::function<void()>& poll) {
  while (advance() != Pause::finished) {
    if (poll) poll();
    std::vector<Array> elements;
    // Nodes that repeat each other give one tensor.
    std::unordered_map<Value, std::size_t> places;
    for (const Value& tensor : awaited()) {
      const auto [first, added] = places.emplace(tensor, elements.size());
      elements.push_back(added ? engine_->download(*tensor) : elements[first->second]);
    }
    supply(std::move(elements));
  }
  return *this;
}

}  // namespace wgk::graph
