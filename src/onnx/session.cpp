#include "onnx/session.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/text.h"
#include "graph/joined_weights.h"
#include "onnx/skimmer.h"

namespace wgk::onnx {
namespace {

/// Past this many, the one used longest ago is dropped. Its shaders stay compiled.
constexpr std::size_t kMostRoutines = 8;
constexpr std::size_t kMostNamesListed = 100;

bool fits(const TensorType& type, const Port& port) {
  const auto agree = [](Int size, Int declared) { return declared < 0 || size == declared; };
  return type.dtype == port.dtype &&
         (!port.shape || std::ranges::equal(type.shape, *port.shape, agree));
}

std::string declared_type(const Port& port) {
  if (!port.shape) return text("{}", port.dtype);
  const auto size = [](Int declared) { return declared < 0 ? "any" : text("{}", declared); };
  return text("{} [{}]", port.dtype, join(*port.shape, size));
}

std::string names_of(std::span<const Port> ports) {
  if (ports.empty()) return "none";
  return join(ports.first(std::min(ports.size(), kMostNamesListed)), &Port::name) +
         (ports.size() > kMostNamesListed ? " and more" : "");
}

}  // namespace

Session::Session(std::shared_ptr<Engine> engine, Network network)
    : context_(std::make_shared<graph::Context>(std::move(engine))), network_(std::move(network)) {
  if (context_->fuses) graph::join_weights(network_.graph, *context_->engine);
  for (std::size_t i = 0; i < network_.inputs.size(); ++i) {
    input_places_.emplace(network_.inputs[i].name, i);
    if (i < network_.required_inputs) required_.push_back(network_.inputs[i]);
  }
  for (std::size_t i = 0; i < outputs().size(); ++i) output_places_.emplace(outputs()[i].name, i);
}

std::vector<Value> Session::checked_inputs(const NamedValues& named) const {
  std::vector<Value> values(network_.inputs.size());
  for (const auto& [name, value] : named) {
    const auto place = input_places_.find(name);
    if (place == input_places_.end()) {
      refuse("the model has no input \"{}\"; it takes {}", name, names_of(inputs()));
    }
    if (!value) continue;
    const Port& port = network_.inputs[place->second];
    if (value->engine != context_->engine)
      refuse("input \"{}\" is not on the model's Device", name);
    if (!fits(value->type, port)) {
      refuse("input \"{}\" is {} {}; the model takes {}", name, value->type.dtype,
             value->type.shape, declared_type(port));
    }
    values[place->second] = value;
  }
  return values;
}

std::size_t Session::output_named(std::string_view name) const {
  const auto place = output_places_.find(name);
  if (place == output_places_.end()) {
    refuse("the model has no output \"{}\"; it gives {}", name, names_of(outputs()));
  }
  return place->second;
}

std::vector<std::size_t> Session::chosen_outputs(const Request& request) const {
  std::vector<std::size_t> chosen(request.outputs.empty() ? outputs().size() : 0);
  std::iota(chosen.begin(), chosen.end(), 0);
  for (const std::string& name : request.outputs) chosen.push_back(output_named(name));
  return chosen;
}

std::vector<graph::Run::Target> Session::targets_of(const Request& request,
                                                    std::span<const std::size_t> chosen) const {
  if (request.targets.empty()) return {};
  std::unordered_map<std::size_t, std::size_t> places;
  for (std::size_t i = 0; i < chosen.size(); ++i) places.emplace(chosen[i], i);
  std::vector<graph::Run::Target> targets(chosen.size());
  for (const auto& [name, tensor] : request.targets) {
    const auto place = places.find(output_named(name));
    if (place == places.end()) refuse("output \"{}\" has a tensor, but is not asked for", name);
    if (!tensor || tensor->engine != context_->engine) {
      refuse("the tensor for output \"{}\" is not on the model's Device", name);
    }
    targets[place->second] = {text("output \"{}\"", name), tensor};
  }
  return targets;
}

std::shared_ptr<const graph::Routine> Session::routine_for(const Selection& selection) {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find(routines_, selection, &decltype(routines_)::value_type::first);
  if (found != routines_.end()) {
    routines_.splice(routines_.begin(), routines_, found);
    return found->second;
  }
  const graph::Body& main = network_.graph.main;
  std::vector<graph::ValueId> given;
  std::vector<graph::ValueId> wanted;
  for (const std::size_t i : selection.first) given.push_back(main.inputs[i]);
  for (const std::size_t i : selection.second) wanted.push_back(main.outputs[i]);
  routines_.emplace_front(
      selection, std::make_shared<graph::Routine>(context_, network_.graph, given, wanted));
  if (routines_.size() > kMostRoutines) routines_.pop_back();
  return routines_.front().second;
}

std::unique_ptr<graph::Run> Session::start(const NamedValues& named, const Request& request) {
  std::vector<Value> values;
  Selection selection{{}, chosen_outputs(request)};
  std::vector<Value> all = checked_inputs(named);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i >= inputs().size() && !all[i]) continue;
    selection.first.push_back(i);
    values.push_back(std::move(all[i]));
  }
  std::shared_ptr<const graph::Routine> routine = routine_for(selection);
  for (std::size_t i = 0; i < inputs().size(); ++i) {
    const bool idle = !request.outputs.empty() && routine->inputs[i].place == graph::kNoValue;
    if (values[i] || idle) continue;
    refuse("input \"{}\" is missing; the model takes {}", inputs()[i].name, names_of(inputs()));
  }
  return std::make_unique<graph::Run>(std::move(routine), values,
                                      targets_of(request, selection.second), request.observe);
}

std::vector<Value> Session::results(graph::Run& finished, const Request& request) const {
  std::vector<Value> values = finished.results();
  const std::vector<std::size_t> chosen = chosen_outputs(request);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Port& port = outputs()[chosen[i]];
    if (!network_.declared[chosen[i]] || values[i]->type.dtype == port.dtype) continue;
    refuse("output \"{}\" is declared as {}, but comes out as {}", port.name, port.dtype,
           values[i]->type.dtype);
  }
  return values;
}

std::vector<Value> Session::run(const NamedValues& named, const Request& request) {
  const std::unique_ptr<graph::Run> started = start(named, request);
  return results(started->finish(request.poll), request);
}

std::vector<NodeTime> Session::profile(const NamedValues& named,
                                       const std::function<void()>& poll) {
  std::vector<NodeTime> times;
  std::map<std::pair<std::string, const Op*>, std::size_t> places;
  const auto observe = [&](const graph::Observed& step) {
    const auto [place, added] = places.emplace(std::pair(*step.name, step.call->op), times.size());
    if (added) times.push_back({.name = *step.name, .op = std::string(step.call->op->name)});
    times[place->second].microseconds += step.microseconds;
  };
  run(named, {.poll = poll, .observe = {observe, true}});
  // Reports an index that was out of range.
  context_->engine->wait();
  return times;
}

std::vector<std::pair<std::string, Call>> Session::calls(const NamedValues& named) {
  std::vector<std::pair<std::string, Call>> made;
  const auto observe = [&](const graph::Observed& step) {
    made.emplace_back(*step.name, *step.call);
  };
  run(named, {.observe = {observe}});
  return made;
}

std::shared_ptr<Session> open_model(const std::shared_ptr<Engine>& engine, const Path& file) {
  return within(file.string(), [&] {
    return std::make_shared<Session>(engine, load_network(skim(file), data_beside(file), *engine));
  });
}

std::shared_ptr<Session> open_model(const std::shared_ptr<Engine>& engine,
                                    std::span<const std::byte> bytes, const DataFiles& data) {
  return std::make_shared<Session>(engine,
                                   load_network(skim(bytes), data_in(bytes, data), *engine));
}

}  // namespace wgk::onnx
