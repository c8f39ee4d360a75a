// wgk/webgpu.h

#include "api/access.h"
#include "backends/native/native_backend.h"
#include "core/text.h"
#include "ops/registry.h"
#include "runtime/gpu_engine.h"
#include "tuning/table.h"
#include "wgk/webgpu.h"

namespace wgk {

Device adopt_device(const WebGpuObjects& objects) {
  return within("adopt_device", [&] {
    if (objects.instance == nullptr || objects.adapter == nullptr || objects.device == nullptr) {
      refuse("the instance, the adapter or the device is null; expected all three");
    }
    const native::Adapter adapter =
        native::adapter_of(native::application_library(objects.find_function), objects.instance,
                           objects.adapter, objects.device);
    return DeviceAccess::wrap(std::make_shared<GpuEngine>(
        std::make_unique<native::NativeBackend>(adapter, adapter.capabilities),
        tuned_plans(tuning_path())));
  });
}

Tensor adopt_buffer(const Device& device, WGPUBufferImpl* buffer, DType dtype, const Shape& shape,
                    std::uint64_t offset) {
  return within("adopt_buffer", [&] {
    const auto refuse_device = [] { refuse("the Device did not come from adopt_device"); };
    auto* engine = dynamic_cast<GpuEngine*>(DeviceAccess::engine(device).get());
    if (engine == nullptr) refuse_device();
    if (buffer == nullptr) refuse("the buffer is null");
    check_shape(shape);
    const TensorType type{.dtype = dtype, .shape = shape};
    return TensorAccess::wrap(engine->adopt(type, [&](Backend& backend) {
      auto& own = dynamic_cast<native::NativeBackend&>(backend);
      if (!own.connection().is_adopted()) refuse_device();
      return own.adopt_buffer(buffer, offset, round_up(type.bytes(), 4));
    }));
  });
}

void call_into(std::string_view op, const std::vector<Tensor>& inputs,
               const std::vector<Tensor>& outputs, const Attributes& attributes) {
  const RunOptions options{.outputs = values_of(outputs)};
  if (outputs.empty() || !options.outputs[0]) refuse("{}: output 0 is missing", op);
  options.outputs[0]->engine->call(op_named(op), attributes, values_of(inputs), options);
}

}  // namespace wgk
