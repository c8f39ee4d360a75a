// The `Native` of web/src/native.ts.

#include <emscripten/bind.h>

#include "binding/library.h"
#include "binding/loading.h"
#include "binding/values.h"
#include "ops/registry.h"

namespace wgk::web {
namespace {

val operators() {
  val all = val::array();
  for (const Op& op : all_ops()) {
    if (op.has_function()) all.call<void>("push", to_js(op));
  }
  return all;
}

/// Empty where the device has no matrices to try.
std::string matrix_trial(const val& description) {
  const Capabilities device = capabilities_of(description);
  return device.matrix ? matrix_trial_wgsl(device) : "";
}

}  // namespace

EMSCRIPTEN_BINDINGS(library) {
  emscripten::function("operators", operators);
  emscripten::function("matrixTrial", matrix_trial);
  emscripten::class_<Library>("Library")
      .constructor<const val&, const val&, bool>()
      .function("features", &Exported<&Library::features>::call)
      .function("upload", &Exported<&Library::upload>::call)
      .function("adopt", &Exported<&Library::adopt>::call)
      .function("wrap", &Exported<&Library::wrap>::call)
      .function("bufferOf", &Exported<&Library::buffer_of>::call)
      .function("release", &Exported<&Library::release>::call)
      .function("call", &Exported<&Library::call>::call)
      .function("prepare", &Exported<&Library::prepare>::call)
      .function("reserve", &Exported<&Library::reserve>::call)
      .function("startRun", &Exported<&Library::start_run>::call)
      .function("advanceRun", &Exported<&Library::advance_run>::call)
      .function("endRun", &Exported<&Library::end_run>::call)
      .function("releaseModel", &Exported<&Library::release_model>::call)
      .function("record", &Exported<&Library::record>::call)
      .function("replay", &Exported<&Library::replay>::call)
      .function("releaseGraph", &Exported<&Library::release_graph>::call)
      .function("openGenerator", &Exported<&Library::open_generator>::call)
      .function("closeGenerator", &Exported<&Library::close_generator>::call)
      .function("conversation", &Exported<&Library::conversation>::call)
      .function("startReply", &Exported<&Library::start_reply>::call)
      .function("advanceReply", &Exported<&Library::advance_reply>::call)
      .function("rewind", &Exported<&Library::rewind>::call)
      .function("submit", &Exported<&Library::submit>::call)
      .function("handOverFaults", &Exported<&Library::hand_over_faults>::call)
      .function("raiseFaults", &Exported<&Library::raise_faults>::call)
      .function("memory", &Exported<&Library::memory>::call)
      .function("trim", &Exported<&Library::trim>::call);
  emscripten::class_<Loading>("Loading")
      .constructor<Library&>()
      .function("feed", &Exported<&Loading::feed>::call)
      .function("pass", &Exported<&Loading::pass>::call)
      .function("finish", &Exported<&Loading::finish>::call)
      .function("provide", &Exported<&Loading::provide>::call)
      .function("build", &Exported<&Loading::build>::call);
}

}  // namespace wgk::web
