#include "onnx/session.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "graph/fusion/fuse.h"
#include "runtime/key.h"

namespace wgk::onnx {
namespace {

/// Past this many, the one used longest ago is dropped. Its shaders stay compiled.
constexpr std::size_t kMostReplays = 64;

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

}  // namespace

Session::Session(std::shared_ptr<Engine> engine, std::span<const std::byte> file,
                 const DataSource& external)
    : engine_(std::move(engine)), network_(load_network(read_outline(file), external, *engine_)) {}

std::vector<Value> Session::checked(const NamedValues& named) const {
  const auto takes = [&] { return inputs().empty() ? "none" : join(inputs(), &Port::name); };
  for (const auto& [name, value] : named) {
    if (std::ranges::count(inputs(), name, &Port::name) == 0) {
      refuse("the model has no input \"{}\"; it takes {}", name, takes());
    }
  }
  std::vector<Value> values;
  for (const Port& port : inputs()) {
    const auto found = named.find(port.name);
    if (found == named.end() || !found->second) {
      refuse("input \"{}\" is missing; the model takes {}", port.name, takes());
    }
    const Value& value = found->second;
    if (value->engine != engine_) refuse("input \"{}\" is not on the model's Device", port.name);
    if (!fits(value->type, port)) {
      refuse("input \"{}\" is {} {}; the model takes {}", port.name, value->type.dtype,
             value->type.shape, declared_type(port));
    }
    values.push_back(value);
  }
  return values;
}

const graph::Replay& Session::replay_for(std::span<const Value> values) {
  std::string key;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Array* deciding = network_.deciding_values(i, *values[i]);
    append_key(key, values[i]->type.rank(), deciding != nullptr);
    for (const Int size : values[i]->type.shape) append_key(key, size);
    if (deciding == nullptr) continue;
    for (const std::byte byte : deciding->bytes()) append_key(key, byte);
  }
  const auto found = std::ranges::find(replays_, key, &decltype(replays_)::value_type::first);
  if (found != replays_.end()) {
    replays_.splice(replays_.begin(), replays_, found);
  } else {
    replays_.emplace_front(std::move(key), graph::Replay(engine_, network_.trace(values)));
    if (replays_.size() > kMostReplays) replays_.pop_back();
  }
  return replays_.front().second;
}

std::vector<Value> Session::run(const NamedValues& named) {
  const std::vector<Value> values = checked(named);
  const std::scoped_lock lock(mutex_);
  return replay_for(values).run(values, workspace_);
}

std::vector<NodeTime> Session::profile(const NamedValues& named) {
  const std::vector<Value> values = checked(named);
  const std::scoped_lock lock(mutex_);
  return replay_for(values).profile(values, workspace_);
}

std::vector<std::pair<std::string, Call>> Session::calls(const NamedValues& named) {
  graph::Trace trace = network_.trace(checked(named));
  graph::fuse(trace, *engine_);
  std::vector<std::pair<std::string, Call>> all;
  for (graph::Step& step : trace.steps) all.emplace_back(step.name, std::move(step.call));
  return all;
}

std::shared_ptr<Session> open_model(std::shared_ptr<Engine> engine, const Path& file) {
  return within(file.string(), [&] {
    const std::string contents = read_file(file, kMaxModelBytes);
    return std::make_shared<Session>(std::move(engine), std::as_bytes(std::span(contents)),
                                     data_beside(file));
  });
}

}  // namespace wgk::onnx
