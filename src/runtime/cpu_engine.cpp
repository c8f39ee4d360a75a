// Runs every call at once, by its reference.

#include <algorithm>
#include <chrono>

#include "core/op.h"
#include "runtime/engine.h"

namespace wgk {
namespace {

const Array& array_of(const TensorData& tensor) {
  return *tensor.host;  // NOLINT(bugprone-unchecked-optional-access): always there on the CPU
}

class CpuEngine final : public Engine {
 public:
  [[nodiscard]] const Capabilities* gpu() const override { return nullptr; }

  Value upload(const TensorType& type, std::span<const std::byte> bytes) override {
    Array array(type);
    std::ranges::copy(bytes, array.bytes().begin());
    return hold(std::move(array));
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
    for (std::size_t i = 0; i < results.size(); ++i) {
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
