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

/// A model with its inputs and its times.
struct Decoder {
  std::shared_ptr<onnx::Session> model;
  onnx::NamedValues inputs;
  std::vector<double> microseconds;

  /// The wait for the GPU is not counted.
  void time_token(Engine& engine, Int past, bool grows) {
    fill_inputs(engine, *model, past, inputs);
    engine.wait();
    const auto start = std::chrono::steady_clock::now();
    const std::vector<Value> outputs = model->run(inputs);
    engine.submit();
    const std::chrono::duration<double, std::micro> spent =
        std::chrono::steady_clock::now() - start;
    microseconds.push_back(spent.count());
    engine.wait();
    for (std::size_t i = 0; grows && i < outputs.size(); ++i) {
      constexpr std::string_view kPresent = "present";
      const std::string& name = model->outputs()[i].name;
      if (!name.starts_with(kPresent)) continue;
      inputs["past_key_values" + name.substr(kPresent.size())] = outputs[i];
    }
  }

  /// Of the last kTokens. Those before compile the shaders.
  double median() {
    const std::span last = std::span(microseconds).last(kTokens);
    std::ranges::sort(last);
    return last[kTokens / 2];
  }
};

/// The two take turns, so that a host whose speed drifts slows both alike.
Json measure(const std::shared_ptr<Engine>& engine, const Path& file) {
  Decoder growing{onnx::open_model(engine, file)};
  Decoder repeated{onnx::open_model(engine, file)};
  for (Int past = kFirstLength - kTokens; past < kFirstLength + kTokens; ++past) {
    growing.time_token(*engine, past, true);
    repeated.time_token(*engine, kFirstLength + kTokens / 2, false);
  }
  return {{"repeated", repeated.median()}, {"growing", growing.median()}};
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
  results["launches"] = dispatches / (4 * kTokens);
  write_json(arguments[2], results);
  results["with WebGPU"] = measure(gpu, arguments[1]);
  write_json(arguments[2], results);
} catch (const wgk::Error& error) {
  std::fputs(wgk::text("{}\n", error.what()).c_str(), stderr);
  return 1;
}
