#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "graph/run.h"
#include "onnx/network.h"

namespace wgk::onnx {

using NamedValues = std::map<std::string, Value, std::less<>>;

/// What a caller asks of a run, besides its inputs.
struct Request {
  /// All of them where this is empty.
  std::vector<std::string> outputs;
  /// The caller's own tensors for some of those.
  NamedValues targets;
  /// Runs whenever the run pauses, and may throw to end it.
  std::function<void()> poll;
  graph::Observer observe;
};

/// A model on an engine. Any number of threads may share one.
class Session {
 public:
  Session(std::shared_ptr<Engine> engine, Network network);

  /// Those that a run must give.
  [[nodiscard]] const std::vector<Port>& inputs() const { return required_; }
  [[nodiscard]] const std::vector<Port>& outputs() const { return network_.outputs; }
  [[nodiscard]] const std::shared_ptr<Engine>& engine() const { return context_->engine; }
  [[nodiscard]] const Network& network() const { return network_; }

  /// The results are in the order of the request's outputs, or else of outputs(). It waits only
  /// where a size or a condition depends on data.
  std::vector<Value> run(const NamedValues& named, const Request& request = {});

  /// For a caller that cannot wait: drive the run to its end, and give it to `results`.
  std::unique_ptr<graph::Run> start(const NamedValues& named, const Request& request);
  std::vector<Value> results(graph::Run& finished, const Request& request) const;

  /// Runs and waits. A loop's nodes have the sum of their times.
  std::vector<NodeTime> profile(const NamedValues& named, const std::function<void()>& poll = {});
  /// Runs, and gives the calls that were made after fusion, each with its node's name.
  std::vector<std::pair<std::string, Call>> calls(const NamedValues& named);

 private:
  /// The inputs that are given and the outputs that are asked for, by their places.
  using Selection = std::pair<std::vector<std::size_t>, std::vector<std::size_t>>;
  using Places = std::unordered_map<std::string_view, std::size_t>;

  [[nodiscard]] std::vector<Value> checked_inputs(const NamedValues& named) const;
  [[nodiscard]] std::size_t output_named(std::string_view name) const;
  [[nodiscard]] std::vector<std::size_t> chosen_outputs(const Request& request) const;
  [[nodiscard]] std::vector<graph::Run::Target> targets_of(
      const Request& request, std::span<const std::size_t> chosen) const;
  std::shared_ptr<const graph::Routine> routine_for(const Selection& selection);

  std::shared_ptr<graph::Context> context_;
  Network network_;
  std::vector<Port> required_;
  Places input_places_;
  Places output_places_;
  std::mutex mutex_;
  /// The latest used first.
  std::list<std::pair<Selection, std::shared_ptr<const graph::Routine>>> routines_;
};

/// Errors start with the file's name.
std::shared_ptr<Session> open_model(const std::shared_ptr<Engine>& engine, const Path& file);
std::shared_ptr<Session> open_model(const std::shared_ptr<Engine>& engine,
                                    std::span<const std::byte> bytes, const DataFiles& data);

}  // namespace wgk::onnx
