// A Vulkan driver that passes all on to lavapipe, but loses the device as a real one does after a
// reset. It does so while MOCK_LOSS is set: "submit" fails a submit, and "wait" accepts it and
// fails the wait. MOCK_GOOD_SUBMITS says how many go well first.
// While MOCK_COMPILES_AT_ONCE is set, a shader fails unless that many start to compile together.

#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>
#include <thread>

// NOLINTBEGIN(cppcoreguidelines-pro-type-reinterpret-cast,concurrency-mt-unsafe)
// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables,readability-identifier-naming)
namespace {

constexpr int kSuccess = 0;
constexpr int kDeviceLost = -4;
constexpr int kUnknownError = -13;

using LookUp = void* (*)(void* object, const char* name);

LookUp look_up_on_device = nullptr;
std::atomic<void*> newest_device = nullptr;
std::atomic<void*> lost_device = nullptr;
std::atomic<long> submits = 0;
std::atomic<long> compiles = 0;

void* lavapipe(const char* name) {
  std::ifstream manifest(WGK_LAVAPIPE_MANIFEST);
  std::string word;
  while (std::getline(manifest, word, '"') && !word.ends_with("libvulkan_lvp.so")) continue;
  return dlsym(dlopen(word.c_str(), RTLD_NOW), name);
}

template <class... Arguments>
int pass_on(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(look_up_on_device(newest_device, name))(
      arguments...);
}

int submit(void* queue, std::uint32_t count, void* work, void* fence) {
  const char* loss = std::getenv("MOCK_LOSS");
  const char* good = std::getenv("MOCK_GOOD_SUBMITS");
  if (loss == nullptr || ++submits <= (good != nullptr ? std::strtol(good, nullptr, 10) : 0)) {
    // Nothing may still be running when the device is lost, since its memory is then freed.
    const int result = pass_on("vkQueueSubmit", queue, count, work, fence);
    return result != kSuccess ? result : pass_on("vkQueueWaitIdle", queue);
  }
  const bool known = lost_device.exchange(newest_device) != nullptr;
  return known || std::string_view(loss) == "submit" ? kDeviceLost : kSuccess;
}

int fence_status(void* device, void* fence) {
  return device == lost_device ? kDeviceLost : pass_on("vkGetFenceStatus", device, fence);
}

int wait_for_fences(void* device, std::uint32_t count, void* fences, std::uint32_t all,
                    std::uint64_t timeout) {
  if (device == lost_device) return kDeviceLost;
  return pass_on("vkWaitForFences", device, count, fences, all, timeout);
}

int compile(void* device, void* cache, std::uint32_t count, void* sources, void* allocator,
            void* pipelines) {
  using namespace std::chrono_literals;
  if (const char* at_once = std::getenv("MOCK_COMPILES_AT_ONCE")) {
    const auto end = std::chrono::steady_clock::now() + 5s;
    for (++compiles; compiles < std::strtol(at_once, nullptr, 10);) {
      if (std::chrono::steady_clock::now() > end) return kUnknownError;
      std::this_thread::sleep_for(1ms);
    }
  }
  return pass_on("vkCreateComputePipelines", device, cache, count, sources, allocator, pipelines);
}

void* device_function(void* device, const char* name) {
  const std::string_view wanted = name;
  if (wanted == "vkQueueSubmit") {
    newest_device = device;
    lost_device = nullptr;
    return reinterpret_cast<void*>(submit);
  }
  if (wanted == "vkCreateComputePipelines") return reinterpret_cast<void*>(compile);
  if (wanted == "vkGetFenceStatus") return reinterpret_cast<void*>(fence_status);
  if (wanted == "vkWaitForFences") return reinterpret_cast<void*>(wait_for_fences);
  if (wanted == "vkGetDeviceProcAddr") return reinterpret_cast<void*>(device_function);
  return look_up_on_device(device, name);
}

}  // namespace

extern "C" void* vk_icdGetInstanceProcAddr(void* instance, const char* name) {
  static const auto look_up = reinterpret_cast<LookUp>(lavapipe("vk_icdGetInstanceProcAddr"));
  void* function = look_up(instance, name);
  if (function == nullptr || std::string_view(name) != "vkGetDeviceProcAddr") return function;
  look_up_on_device = reinterpret_cast<LookUp>(function);
  return reinterpret_cast<void*>(device_function);
}

extern "C" int vk_icdNegotiateLoaderICDInterfaceVersion(std::uint32_t* version) {
  return reinterpret_cast<int (*)(std::uint32_t*)>(
      lavapipe("vk_icdNegotiateLoaderICDInterfaceVersion"))(version);
}
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables,readability-identifier-naming)
// NOLINTEND(cppcoreguidelines-pro-type-reinterpret-cast,concurrency-mt-unsafe)
