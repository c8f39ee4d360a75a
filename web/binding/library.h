#pragma once

#include <unordered_map>

#include "backends/web/web_backend.h"
#include "generate/conversation.h"
#include "onnx/session.h"
#include "runtime/gpu_engine.h"

namespace wgk::web {

/// Each module defines it.
PlanSource platform_plans();

/// One device of the npm package: the `Library` of web/src/native.ts. Nothing here waits.
class Library {
 public:
  /// JavaScript's name for a tensor, a model, a run, a graph or a generator.
  using Id = std::uint32_t;

  /// `matrices_compile` is what became of the shader of matrix_trial.
  Library(const val& host, const val& description, bool matrices_compile);

  val features();

  val upload(const val& array);
  /// A handle for one of the caller's buffers.
  Handle adopt();
  val wrap(const val& type, Handle buffer);
  /// 0 for an empty tensor. With `exposed`, the caller may write it.
  Handle buffer_of(Id tensor, bool exposed);
  void release(Id tensor);

  /// `inputs` and `outputs` are lists of Ids, with 0 for an input that is left out.
  val call(const std::string& op, const val& inputs, const val& attributes, const val& outputs);
  /// Likewise, with types or nulls for `inputs`, and only to compile.
  void prepare(const std::string& op, const val& inputs, const val& attributes);

  /// A tensor of these many bytes for a weight, holding anything.
  Id reserve(double bytes);
  [[nodiscard]] const Value& tensor(Id id) const { return tensors_.at(id); }

  /// Gives the model's id, inputs and outputs.
  val add_model(std::string_view skimmed, const onnx::DataSource& source);
  void release_model(Id model);
  /// `inputs` and `out` are lists of [name, Id], and `outputs` is one of names. `profiler` is
  /// a `Profiler`, or undefined.
  Id start_run(Id model, const val& inputs, const val& outputs, const val& out,
               const val& profiler);
  /// Goes on to the next pause, and gives the results or the tensors to read. `read` has the bytes
  /// of those that the last pause gave.
  val advance_run(Id run, const val& read);
  void end_run(Id run);

  /// `function` takes a list of stand-ins for `examples`, and gives the Ids of its results.
  Id record(const val& examples, const val& function);
  /// The inputs must have the examples' types.
  val replay(Id graph, const val& inputs);
  void release_graph(Id graph);

  /// `context` is a number or undefined.
  Id open_generator(Id model, const val& context);
  void close_generator(Id generator);
  /// Its tokens and its context.
  val conversation(Id generator);
  void start_reply(Id generator, const val& prompt, const val& sampling);
  /// Gives a token, a tensor to pass back as `read`, null after a chunk of the prompt, or
  /// undefined at the reply's end.
  val advance_reply(Id generator, const val& read);
  void rewind(Id generator, double length);

  void submit();
  /// Submits, and gives the fault record's buffer to `read` if a kernel may have written it.
  void hand_over_faults(const val& read);
  void raise_faults(const val& bytes);

  val memory();
  void trim();

 private:
  struct Running {
    std::shared_ptr<onnx::Session> session;
    onnx::Request request;
    std::unique_ptr<graph::Run> run;
  };

  [[nodiscard]] onnx::NamedValues named_values(const val& entries) const;
  [[nodiscard]] std::vector<Value> values_of(const val& ids) const;
  /// Gives the tensor's id, dtype and shape.
  val keep(Value value);

  Host host_;
  /// The engine owns it.
  WebBackend* backend_;
  std::shared_ptr<GpuEngine> engine_;
  std::unordered_map<Id, Value> tensors_;
  std::unordered_map<Id, std::shared_ptr<onnx::Session>> models_;
  std::unordered_map<Id, Running> runs_;
  std::unordered_map<Id, std::shared_ptr<const graph::Routine>> graphs_;
  std::unordered_map<Id, generate::Conversation> generators_;
  Id last_id_ = 0;
  Id last_run_ = 0;
  Id last_model_ = 0;
};

}  // namespace wgk::web
