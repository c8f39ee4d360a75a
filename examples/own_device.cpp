// An application with its own WebGPU device and buffers, which has wgk sum the rows of a matrix.

#include <webgpu.h>
#include <wgk/webgpu.h>
#include <wgk/wgk.h>

#include <array>
#include <iostream>

namespace {

/// Waits for the callback of a request for an adapter or a device.
template <class Object, class Request>
Object obtain(WGPUInstance instance, const Request& request) {
  struct Reply {
    bool done = false;
    Object object = nullptr;
  } reply;
  request([](auto /*status*/, Object object, WGPUStringView, void* to,
             void*) { *static_cast<Reply*>(to) = {.done = true, .object = object}; },
          &reply);
  while (!reply.done) wgpuInstanceProcessEvents(instance);
  return reply.object;
}

WGPUBuffer make_buffer(WGPUDevice device, WGPUBufferUsage usage, std::uint64_t size) {
  const WGPUBufferDescriptor descriptor{.usage = WGPUBufferUsage_Storage | usage, .size = size};
  return wgpuDeviceCreateBuffer(device, &descriptor);
}

}  // namespace

int main() {
  constexpr auto kMode = WGPUCallbackMode_AllowProcessEvents;
  WGPUInstance instance = wgpuCreateInstance(nullptr);
  auto* adapter = obtain<WGPUAdapter>(instance, [&](auto callback, void* reply) {
    wgpuInstanceRequestAdapter(instance, nullptr,
                               {.mode = kMode, .callback = callback, .userdata1 = reply});
  });
  if (adapter == nullptr) {
    std::cerr << "There is no WebGPU adapter.\n";
    return 1;
  }
  auto* device = obtain<WGPUDevice>(instance, [&](auto callback, void* reply) {
    wgpuAdapterRequestDevice(adapter, nullptr,
                             {.mode = kMode, .callback = callback, .userdata1 = reply});
  });
  WGPUQueue queue = wgpuDeviceGetQueue(device);

  const std::array<float, 6> values{1, 2, 3, 4, 5, 6};
  WGPUBuffer matrix = make_buffer(device, WGPUBufferUsage_CopyDst, sizeof values);
  WGPUBuffer sums = make_buffer(device, WGPUBufferUsage_CopySrc, 2 * sizeof(float));
  wgpuQueueWriteBuffer(queue, matrix, 0, values.data(), sizeof values);

  const wgk::Device gpu =
      wgk::adopt_device({.instance = instance, .adapter = adapter, .device = device});
  const wgk::Tensor x = wgk::adopt_buffer(gpu, matrix, wgk::DType::float32, {2, 3});
  const wgk::Tensor y = wgk::adopt_buffer(gpu, sums, wgk::DType::float32, {2, 1});
  wgk::call_into("ReduceSum", {x}, {y}, {{"axes", 1}});
  gpu.submit();  // Whatever the application submits from here on sees the sums.

  const std::vector<float> result = y.read<float>();
  std::cout << "Row sums: " << result[0] << " and " << result[1] << "\n";

  // wgk holds references of its own, so the order of these does not matter.
  wgpuBufferRelease(matrix);
  wgpuBufferRelease(sums);
  wgpuQueueRelease(queue);
  wgpuDeviceRelease(device);
  wgpuAdapterRelease(adapter);
  wgpuInstanceRelease(instance);
}
