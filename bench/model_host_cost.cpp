// Usage: wgk_model_host_cost DECODER.onnx RESULTS.json
// The host's time for one token of a decoder as Optimum exports it, with a cache that grows and
// with one that stays. It is measured on the GPU, and on a backend that does nothing, which leaves
// wgk's own share.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <span>

#include "api/open.h"
#include "core/text.h"
#include "io/json.h"
#include "onnx/session.h"
#include "runtime/gpu_engine.h"

namespace wgk {
namespace {

constexpr Int kFirstLength = 512;
constexpr Int kTokens = 256;

class IdleBackend final : public Backend {
 public:
  IdleBackend(Capabilities device, Int& dispatches)
      : device_(std::move(device)), dispatches_(&dispatches) {}

  [[nodiscard]] const Capabilities& capabilities() const override { return device_; }
  Handle create_buffer(Int, BufferUse) override { return ++last_; }
  void destroy_buffer(Handle) noexcept override {}
  Handle create_pipeline(const std::string&, const std::string&,
                         std::span<const BufferUse>) override {
    return ++last_;
  }
  Handle create_bind_group(Handle, std::span<const BufferRange>) override { return ++last_; }
  void release_bind_group(Handle) noexcept override {}
  void write(Handle, Int, std::span<const std::byte>) override {}
  void dispatch(Handle, Handle, std::uint32_t, std::uint32_t) override { ++*dispatches_; }
  void submit() override {}
  void start_timer() override {}
  void read(Handle, Int, std::span<std::byte>) override {}
  void wait() override {}
  double stop_timer() override { return 0; }

 private:
  Capabilities device_;
  Int* dispatches_;
  Handle last_ = 0;
};

/// One token after `past` cached ones. Tensors in `inputs` that have the right shape stay.
void fill_inputs(Engine& engine, const onnx::Session& model, Int past, onnx::NamedValues& inputs) {
  for (const Port& port : model.inputs()) {
    TensorType type{port.dtype, port.shape.value_or(Shape{})};
    for (std::size_t axis = 0; axis < type.shape.size(); ++axis) {
      const std::string& name = port.size_names[axis];
      const Int cached =
          name.starts_with("past") ? past + (name.find('+') != std::string::npos) : 1;
      if (type.shape[axis] < 0) type.shape[axis] = cached;
    }
    Value& input = inputs[port.name];
    if (!input || input->type != type) input = engine.upload(Array(type));
  }
}

/// The median, in microseconds. The wait for the GPU is not counted.
double time_tokens(Engine& engine, onnx::Session& model, Int first, bool grows) {
  onnx::NamedValues inputs;
  std::vector<double> times;
  for (Int token = 0; token < kTokens; ++token) {
    fill_inputs(engine, model, grows ? first + token : first, inputs);
    const auto start = std::chrono::steady_clock::now();
    const std::vector<Value> outputs = model.run(inputs);
    engine.submit();
    times.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
            .count());
    engine.wait();
    for (std::size_t i = 0; grows && i < outputs.size(); ++i) {
      constexpr std::string_view kPresent = "present";
      const std::string& name = model.outputs()[i].name;
      if (name.starts_with(kPresent))
        inputs["past_key_values" + name.substr(kPresent.size())] = outputs[i];
    }
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

Json measure(const std::shared_ptr<Engine>& engine, const Path& file) {
  const std::shared_ptr<onnx::Session> model = onnx::open_model(engine, file);
  // These compile the shaders. The timed lengths are new ones.
  time_tokens(*engine, *model, kFirstLength - kTokens, true);
  const double growing = time_tokens(*engine, *model, kFirstLength, true);
  const double repeated = time_tokens(*engine, *model, kFirstLength + kTokens / 2, false);
  return {{"repeated", repeated}, {"growing", growing}};
}

}  // namespace
}  // namespace wgk

int main(int count, char** words) try {
  using namespace wgk;
  const std::span arguments(words, static_cast<std::size_t>(count));
  if (count != 3) refuse("usage: wgk_model_host_cost DECODER.onnx RESULTS.json");
  const std::shared_ptr<Engine> gpu = open_engine("gpu");
  Int dispatches = 0;
  Json results{{"version", 1}, {"device", gpu->name()}};
  results["wgk alone"] =
      measure(std::make_shared<GpuEngine>(std::make_unique<IdleBackend>(*gpu->gpu(), dispatches)),
              arguments[1]);
  results["launches"] = dispatches / (3 * kTokens);
  write_json(arguments[2], results);
  results["with WebGPU"] = measure(gpu, arguments[1]);
  write_json(arguments[2], results);
} catch (const wgk::Error& error) {
  std::fputs(wgk::text("{}\n", error.what()).c_str(), stderr);
  return 1;
}
