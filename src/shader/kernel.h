#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/capabilities.h"
#include "core/plan.h"

namespace wgk {

/// The part of a slot that one storage binding covers.
struct Segment {
  Slot slot;
  Int offset = 0;
  Int bytes = 0;
  bool writes = false;
};

/// A Dispatch fitted to one device. Its bindings are numbered: the uniforms, then `segments`, then
/// the fault record if it checks indices.
class Kernel {
 public:
  /// `op_code` tells the fault record which operator reported an index.
  /// The dispatch and the device must outlive it.
  Kernel(const Dispatch& dispatch, const Capabilities& device, Int op_code);

  /// Sets the grid and its uniforms to run only `count` of the workgroups. At first, it runs all.
  void cover(Int first, Int count, const Limits& limits);

  /// Every template and parameter behind wgsl(): equal keys mean equal shaders.
  [[nodiscard]] std::string key() const;
  [[nodiscard]] std::string wgsl() const;

  std::string_view label;
  std::vector<Segment> segments;
  bool checks_indices = false;
  std::vector<std::uint32_t> uniform_words;
  std::array<std::uint32_t, 2> grid{};

 private:
  const Dispatch* dispatch_;
  const Capabilities* device_;
};

/// A shader without bindings that compiles only where `device.matrix` can really be used.
std::string matrix_trial_wgsl(const Capabilities& device);

/// Takes the tensor cores away from a device that refused that shader.
void fail_matrix_trial(Capabilities& device);

}  // namespace wgk
