#include "graph/specialization.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "core/text.h"

namespace wgk::graph {
namespace {

Int total_bytes(const std::vector<TensorType>& types) {
  Int total = 0;
  for (const TensorType& type : types) total += type.bytes();
  return total;
}

Value typed(const Value& tensor, const TensorType& type) {
  return tensor->type == type ? tensor : view_of(*tensor, type);
}

}  // namespace

Specialization::Specialization(Engine& engine, Workspace& workspace, Trace trace, bool folds)
    : engine_(&engine),
      workspace_(&workspace),
      trace_(std::move(trace)),
      sizes_(trace_),
      roots_(trace_.infos.size()),
      tensors_(trace_.infos.size()) {
  std::iota(roots_.begin(), roots_.end(), 0);
  for (ValueId value = 0; value < trace_.block->constants.size(); ++value) {
    tensors_[value] = trace_.block->constants[value].tensor;
  }
  sort_steps(folds);
}

const Value& Specialization::constant_tensor(ValueId value) {
  Value& tensor = tensors_[value];
  if (!tensor && trace_.constant[value]) tensor = engine_->keep(*trace_.infos[value].elements);
  return tensor;
}

void Specialization::fold(std::span<const Step* const> steps) {
  // So that their shaders compile side by side.
  for (const Step* step : steps) within(step->name, [&] { engine_->prepare(step->call); });
  for (const Step* step : steps) {
    std::vector<Value> inputs;
    for (const ValueId input : step->inputs) inputs.push_back(constant_tensor(input));
    const auto results = within(step->name, [&] { return engine_->run(step->call, inputs, {}); });
    for (std::size_t j = 0; j < results.size(); ++j) tensors_[step->outputs[j]] = results[j];
  }
}

// Each step is folded, is a view, or launches. One whose result would take much more room than its
// weights is not folded.
void Specialization::sort_steps(bool folds) {
  std::vector<bool> needed(tensors_.size());
  std::vector<bool> is_folded(tensors_.size());
  std::vector<const Step*> folded;
  for (std::size_t i = 0; i < trace_.steps.size(); ++i) {
    const Step& step = trace_.steps[i];
    const bool constant = std::ranges::all_of(reads_of(step), [&](ValueId value) {
      return trace_.constant[value] || tensors_[value] || is_folded[value];
    });
    if (folds && constant && updated_inputs(step.call).empty() &&
        total_bytes(step.call.outputs) <= 2 * total_bytes(step.call.inputs)) {
      folded.push_back(&step);
      for (const ValueId output : step.outputs) is_folded[output] = true;
    } else if (step.is_view()) {
      roots_[step.outputs[0]] = roots_[step.inputs[0]];
    } else {
      launched_.push_back(i);
      for (const ValueId input : step.inputs) needed[roots_[input]] = true;
    }
  }
  fold(folded);
  for (const ValueId output : trace_.outputs) needed[roots_[output]] = true;
  for (ValueId value = 0; value < needed.size(); ++value) {
    if (!needed[value]) tensors_[value].reset();
  }
}

void Specialization::schedule(std::span<const Variable> inputs) {
  numbers_.assign(roots_.size(), kNoValue);
  given_.clear();
  calls_.clear();
  const auto give = [&](Given given) {
    numbers_[given.value] = given_.size();
    given_.push_back(std::move(given));
  };
  for (std::size_t i = 0; i < inputs.size(); ++i)
    give({.value = trace_.block->body.inputs[i], .index = i});

  std::vector<ValueId> read;
  for (const std::size_t i : launched_) {
    for (const ValueId input : trace_.steps[i].inputs) read.push_back(roots_[input]);
  }
  for (const ValueId output : trace_.outputs) {
    if (!trace_.infos[output].elements) read.push_back(roots_[output]);
  }
  // Values of one class have the same elements, so one upload serves them all.
  std::unordered_map<std::size_t, std::size_t> uploads;
  for (const ValueId value : read) {
    if (numbers_[value] < inputs.size()) given_[numbers_[value]].is_read = true;
    if (numbers_[value] != kNoValue || !trace_.infos[value].elements || constant_tensor(value))
      continue;
    const auto [entry, added] = uploads.emplace(sizes_.class_of(value), given_.size());
    if (added) give({.kind = Given::Kind::upload, .value = value});
    numbers_[value] = entry->second;
  }
  for (std::size_t i = 0; i < trace_.outputs.size(); ++i) {
    const ValueId root = roots_[trace_.outputs[i]];
    if (numbers_[root] != kNoValue || trace_.infos[root].elements || tensors_[root]) continue;
    give({.kind = Given::Kind::output, .value = root, .index = i});
  }

  Schedule plan{.given = given_.size()};
  for (const ValueId value : read) {
    if (numbers_[value] != kNoValue || !tensors_[value]) continue;
    numbers_[value] = plan.first_temporary();
    plan.constants.push_back(tensors_[value]);
  }
  std::unordered_map<std::size_t, std::size_t> calls;
  for (const std::size_t i : launched_) {
    const Step& step = trace_.steps[i];
    const auto [call, added] = calls.emplace(sizes_.rule_of(i), calls_.size());
    if (added) calls_.push_back({.rule = call->first, .first = &step});
    Schedule::Step& planned = plan.steps.emplace_back(Schedule::Step{.call = call->second});
    for (const ValueId input : step.inputs) planned.inputs.push_back(numbers_[roots_[input]]);
    for (const ValueId output : step.outputs) {
      if (numbers_[output] == kNoValue)
        numbers_[output] = plan.first_temporary() + plan.temporaries++;
      planned.outputs.push_back(numbers_[output]);
    }
  }
  plan.calls = calls_.size();
  program_ = engine_->compile(std::move(plan), *workspace_);
}

bool Specialization::is_ready_for(std::span<const Variable> inputs) const {
  return ready_ && sizes_.is_current(inputs);
}

bool Specialization::prepare(std::span<const Variable> inputs, std::vector<ValueId>& broken) {
  ready_ = false;
  const Sizes::Outcome outcome = sizes_.update(inputs);
  if (outcome == Sizes::Outcome::broken) broken = sizes_.broken_subjects();
  if (outcome == Sizes::Outcome::broken || outcome == Sizes::Outcome::unfit) return false;
  if (outcome == Sizes::Outcome::regrouped) program_.reset();
  if (!program_) schedule(inputs);
  for (std::size_t i = 0; i < calls_.size(); ++i) {
    SharedCall& call = calls_[i];
    if (call.version == sizes_.version(call.rule)) continue;
    within(call.first->name, [&] { program_->set_call(i, sizes_.call(call.rule)); });
    call.version = sizes_.version(call.rule);
  }
  return ready_ = true;
}

std::vector<Value> Specialization::given_tensors(std::span<const Variable> inputs,
                                                 const BlockOptions& options) {
  const Infos infos = sizes_.infos();
  std::vector<Value> tensors;
  tensors.reserve(given_.size());
  for (Given& given : given_) {
    const ValueInfo& info = infos[given.value];
    if (given.kind == Given::Kind::output) {
      const TensorType& type = infos[trace_.outputs[given.index]].type;
      const Value target = options.target ? options.target(given.index, type) : nullptr;
      tensors.push_back(target ? target : engine_->allocate_preferring(type, given.recent));
      given.recent = {tensors.back()->range.buffer, given.recent[0]};
    } else if (given.kind == Given::Kind::input && (inputs[given.index].tensor || !given.is_read)) {
      tensors.push_back(inputs[given.index].tensor);
    } else {
      if (given.uploaded.elements != info.elements) {
        given.uploaded = {engine_->upload(*info.elements), info.elements};
      }
      tensors.push_back(given.uploaded.tensor);
    }
  }
  return tensors;
}

Variable Specialization::result(std::size_t output, std::span<const Variable> inputs,
                                std::span<const Value> given) {
  const ValueInfo& info = sizes_.infos()[trace_.outputs[output]];
  if (info.elements) return {.elements = info.elements};
  const ValueId root = roots_[trace_.outputs[output]];
  if (tensors_[root]) return {.tensor = typed(tensors_[root], info.type)};
  const Given& source = given_[numbers_[root]];
  const bool passed_on = source.kind == Given::Kind::input && inputs[source.index].fresh;
  return {.tensor = typed(given[numbers_[root]], info.type),
          .fresh = source.kind == Given::Kind::output || passed_on};
}

void Specialization::report(std::span<const Value> given, const Observer& observer) {
  const std::vector<double> times = observer.times ? program_->time_steps(given, observer.timer)
                                                   : std::vector<double>(launched_.size());
  for (std::size_t i = 0; i < launched_.size(); ++i) {
    const std::size_t step = launched_[i];
    observer.notify({&trace_.steps[step].name, &sizes_.call(sizes_.rule_of(step)), times[i]});
  }
}

std::vector<Variable> Specialization::run(std::span<const Variable> inputs,
                                          const BlockOptions& options) {
  const std::vector<Value> given = given_tensors(inputs, options);
  program_->run(given);
  if (options.observe->notify) report(given, *options.observe);
  std::vector<Variable> outputs;
  outputs.reserve(trace_.outputs.size());
  for (std::size_t i = 0; i < trace_.outputs.size(); ++i)
    outputs.push_back(result(i, inputs, given));
  return outputs;
}

}  // namespace wgk::graph
