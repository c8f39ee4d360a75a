#include "api/open.h"

#include <charconv>

#include "core/text.h"
#include "runtime/gpu_engine.h"
#include "tuning/table.h"

namespace wgk {

std::shared_ptr<Engine> open_engine(std::string_view which, const Restrictions& restrictions) {
  if (which == "cpu") return make_cpu_engine();
  std::size_t index = 0;
  const bool best = which == "auto" || which == "gpu";
  const char* last = std::to_address(which.end());
  if (!best && std::from_chars(std::to_address(which.begin()), last, index) !=
                   std::from_chars_result{last, std::errc{}}) {
    refuse("device \"{}\" is unknown; expected auto, gpu, cpu or an index from `wgk devices`",
           which);
  }
  if (std::unique_ptr<Backend> backend = open_backend(index, restrictions)) {
    return std::make_shared<GpuEngine>(std::move(backend), tuned_plans(tuning_path()));
  }
  if (!best) fail(ErrorKind::no_device, "there is no adapter {}; `wgk devices` lists them", index);
  if (which == "gpu") {
    fail(ErrorKind::no_device,
         "a GPU was asked for, but WebGPU found no adapter. Install the GPU's driver (on Linux, "
         "its Vulkan driver and libvulkan1)");
  }
  warn("no WebGPU adapter was found, so calls run on the CPU, which is far slower");
  return make_cpu_engine();
}

}  // namespace wgk
