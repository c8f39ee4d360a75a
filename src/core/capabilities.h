#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/numbers.h"

namespace wgk {

/// The defaults are WebGPU's, which every device reaches.
struct Limits {
  Int binding_bytes = 128 * kMiB;
  Int buffer_bytes = 256 * kMiB;
  Int storage_bindings = 8;
  Int workgroup_bytes = 16 * kKiB;
  Int workgroup_size = 256;
  Int groups_per_dimension = 65535;
};

/// One matrix multiply that a subgroup can do at once.
struct MatrixShape {
  Int m = 0;
  Int n = 0;
  Int k = 0;
};

/// Best first.
enum class AdapterKind : std::uint8_t { discrete, integrated, unknown, software };
std::string_view name_of(AdapterKind kind);

/// All that a planner may know of a device.
struct Capabilities {
  std::string name;
  std::string driver;
  /// Which WebGPU this is: "wgpu-native", "Dawn", or a browser's.
  std::string implementation;
  AdapterKind kind = AdapterKind::unknown;
  Limits limits;

  bool f16 = false;
  bool timestamps = false;
  bool subgroups = false;
  /// wgpu-native has subgroups, but rejects `enable subgroups;`.
  bool subgroups_need_enable = true;
  /// 0 where it is not reported, or varies between shaders.
  Int subgroup_size = 0;
  /// WGSL has dot4I8Packed. It is an extension of the language, so not among `features`.
  bool packed_dot = false;

  /// From float16 to float32.
  std::optional<MatrixShape> matrix;
  /// From int8 to int32. Only beside `matrix`.
  std::optional<MatrixShape> int8_matrix;
  /// Where `matrix` is empty: why, and what would help.
  std::string no_matrix_reason;

  /// A guess at how many workgroups run side by side on separate cores. WebGPU does not say.
  [[nodiscard]] Int cores() const;
  /// The exact number where the name is that of a known card, and else the guess. Thresholds are
  /// fitted to the guess; this is for counting rounds of workgroups.
  [[nodiscard]] Int counted_cores() const;
  [[nodiscard]] std::vector<std::string> features() const;
};

/// Takes the largest of the adapter's float16-to-float32 `shapes` that the kernels can use.
void choose_matrix_shape(Capabilities& device, std::span<const MatrixShape> shapes);
/// The same for its int8-to-int32 shapes, once `matrix` is chosen.
void choose_int8_matrix_shape(Capabilities& device, std::span<const MatrixShape> shapes);

/// Makes a device look smaller than it is, to test what smaller devices will run.
struct Restrictions {
  std::optional<Limits> limits;
  std::vector<std::string> without;
};

/// "default", or NAME=VALUE pairs with commas; the limits left unnamed stay the device's.
Limits parse_limits(std::string_view spec);

Capabilities restricted(Capabilities device, const Restrictions& restrictions);

}  // namespace wgk
