#include "wgk/device.h"

#include "api/access.h"
#include "api/open.h"
#include "core/text.h"
#include "ops/registry.h"

namespace wgk {
namespace {

Engine& engine_of(const std::shared_ptr<Engine>& engine) {
  if (!engine) refuse("this Device was moved from");
  return *engine;
}

}  // namespace

const std::shared_ptr<Engine>& DeviceAccess::engine(const Device& device) {
  engine_of(device.engine_);
  return device.engine_;
}

Device::Device(std::string_view which) : engine_(open_engine(which)) {}

std::string Device::name() const { return engine_of(engine_).name(); }
bool Device::is_gpu() const { return engine_of(engine_).gpu() != nullptr; }

Tensor Device::upload_bytes(std::span<const std::byte> bytes, DType dtype,
                            const Shape& shape) const {
  return within("upload", [&] {
    check_shape(shape);
    const TensorType type{.dtype = dtype, .shape = shape};
    if (std::ssize(bytes) != type.bytes()) {
      refuse("{} {} values were given ({} bytes), but shape {} needs {}",
             bytes.size() / size_of(dtype), dtype, bytes.size(), shape, type.size());
    }
    return TensorAccess::wrap(engine_of(engine_).upload(type, bytes));
  });
}

std::vector<Tensor> Device::call(std::string_view op, const std::vector<Tensor>& inputs,
                                 const Attributes& attributes) const {
  return call_on(engine_of(engine_), op_named(op), inputs, attributes);
}

void Device::submit() const { engine_of(engine_).submit(); }
void Device::wait() const { engine_of(engine_).wait(); }
MemoryUse Device::memory() const { return engine_of(engine_).memory(); }
void Device::trim() const { engine_of(engine_).trim(); }

}  // namespace wgk
