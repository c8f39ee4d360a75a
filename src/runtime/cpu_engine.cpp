// Runs every call at once, by its reference.

#include <algorithm>
#include <chrono>

#include "core/op.h"
#include "runtime/program.h"

namespace wgk {
namespace {

const Array& array_of(const TensorData& tensor) {
  return *tensor.host;  // NOLINT(bugprone-unchecked-optional-access): always there on the CPU
}

class CpuProgram final : public Program {
 public:
  CpuProgram(Engine& engine, Schedule schedule)
      : engine_(&engine),
        schedule_(std::move(schedule)),
        calls_(schedule_.calls),
        last_use_(schedule_.first_temporary() + schedule_.temporaries) {
    for (std::size_t i = 0; i < schedule_.steps.size(); ++i) {
      for (const std::size_t input : schedule_.steps[i].inputs) last_use_[input] = i;
    }
  }

  void set_call(std::size_t number, const Call& call) override { calls_[number] = call; }
  void run(std::span<const Value> given) override { time_steps(given, {}); }

  std::vector<double> time_steps(std::span<const Value> given,
                                 const StepTimer& /*timer*/) override {
    std::vector<Value> tensors(given.begin(), given.end());
    tensors.insert(tensors.end(), schedule_.constants.begin(), schedule_.constants.end());
    tensors.resize(last_use_.size());
    std::vector<double> times;
    for (const Schedule::Step& step : schedule_.steps) {
      times.push_back(engine_->time([&] { compute(step, tensors); }));
      for (const std::size_t input : step.inputs) {
        if (last_use_[input] + 1 == times.size()) tensors[input].reset();
      }
    }
    return times;
  }

 private:
  void compute(const Schedule::Step& step, std::vector<Value>& tensors) {
    const Call& call = calls_[step.call];
    std::vector<Value> inputs;
    for (const std::size_t input : step.inputs) {
      const TensorType& type = call.inputs[inputs.size()];
      inputs.push_back(tensors[input]->type == type ? tensors[input]
                                                    : view_of(*tensors[input], type));
    }
    const std::vector<Value> results = engine_->run(call, inputs, {});
    for (std::size_t i = 0; i < results.size(); ++i) {
      Value& output = tensors[step.outputs[i]];
      if (output) output->host = view_of(*results[i], output->type)->host;
      if (!output) output = results[i];
    }
  }

  Engine* engine_;
  Schedule schedule_;
  std::vector<Call> calls_;
  std::vector<std::size_t> last_use_;
};

class CpuEngine final : public Engine {
 public:
  [[nodiscard]] const Capabilities* gpu() const override { return nullptr; }

  Value upload(const TensorType& type, std::span<const std::byte> bytes) override {
    Array array(type);
    std::ranges::copy(bytes, array.bytes().begin());
    return hold(std::move(array));
  }

  Value allocate(const TensorType& type) override { return hold(Array(type)); }

  std::unique_ptr<Program> compile(Schedule schedule, Workspace& /*workspace*/) override {
    return std::make_unique<CpuProgram>(*this, std::move(schedule));
  }

  Plan plan(const Call& /*call*/, const Choice& /*choice*/) override {
    return {.choice = {.variant = "reference"}};
  }

  std::vector<Value> run(const Call& call, std::span<const Value> inputs,
                         const RunOptions& options) override {
    std::vector<const Array*> arrays;
    for (const Value& input : inputs) arrays.push_back(&array_of(*input));
    std::vector<Array> results = evaluate(call, arrays);
    std::vector<Value> outputs = options.outputs;
    std::size_t next = call.outputs.size();
    for (const std::size_t input : updated_inputs(call)) {
      inputs[input]->host = std::move(results[next++]);
    }
    for (std::size_t i = 0; i < call.outputs.size(); ++i) {
      if (options.outputs.empty()) {
        outputs.push_back(hold(std::move(results[i])));
      } else {
        outputs[i]->host = std::move(results[i]);
      }
    }
    return outputs;
  }

  void read(const TensorData& tensor, std::span<std::byte> out) override {
    std::ranges::copy(array_of(tensor).bytes(), out.begin());
  }

  void submit() override {}
  void wait() override {}

  double time(const std::function<void()>& work) override {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
  }

  /// It holds no device memory.
  MemoryUse memory() override { return {}; }
  void trim() override {}

 private:
  Value hold(Array array) {
    auto value = std::make_shared<TensorData>();
    value->engine = shared_from_this();
    value->type = array.type();
    value->host = std::move(array);
    return value;
  }
};

}  // namespace

std::shared_ptr<Engine> make_cpu_engine() { return std::make_shared<CpuEngine>(); }

}  // namespace wgk
