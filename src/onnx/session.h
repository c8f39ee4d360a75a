#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "graph/replay.h"
#include "onnx/network.h"

namespace wgk::onnx {

using NamedValues = std::map<std::string, Value, std::less<>>;

/// A model on an engine, with a replay for each of the input shapes that it met last.
/// Only `profile` waits for the device.
class Session {
 public:
  Session(std::shared_ptr<Engine> engine, std::span<const std::byte> file,
          const DataSource& external);

  [[nodiscard]] const std::vector<Port>& inputs() const { return network_.inputs; }
  [[nodiscard]] const std::vector<Port>& outputs() const { return network_.outputs; }

  /// The results are in the order of outputs().
  std::vector<Value> run(const NamedValues& named);
  std::vector<NodeTime> profile(const NamedValues& named);
  /// What `run` would enqueue for these inputs, after fusion, each with its node's name.
  std::vector<std::pair<std::string, Call>> calls(const NamedValues& named);

 private:
  [[nodiscard]] std::vector<Value> checked(const NamedValues& named) const;
  const graph::Replay& replay_for(std::span<const Value> values);

  std::shared_ptr<Engine> engine_;
  Network network_;
  std::mutex mutex_;
  /// By key, the latest used first.
  std::list<std::pair<std::string, graph::Replay>> replays_;
  graph::Workspace workspace_;
};

/// Errors start with the file's name.
std::shared_ptr<Session> open_model(std::shared_ptr<Engine> engine, const Path& file);

}  // namespace wgk::onnx
