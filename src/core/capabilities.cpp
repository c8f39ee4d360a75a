#include "core/capabilities.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "core/text.h"

namespace wgk {
namespace {

struct LimitField {
  std::string_view name;
  Int Limits::* field;
  Int least;
};

constexpr std::array<LimitField, 6> kLimitFields{{
    {"binding_bytes", &Limits::binding_bytes, 256},
    {"buffer_bytes", &Limits::buffer_bytes, 256},
    {"storage_bindings", &Limits::storage_bindings, 8},
    {"workgroup_bytes", &Limits::workgroup_bytes, 16 * kKiB},
    {"workgroup_size", &Limits::workgroup_size, 256},
    {"groups_per_dimension", &Limits::groups_per_dimension, 1},
}};

constexpr std::string_view kMatrixFeature = "subgroup-matrix";
constexpr std::string_view kPackedDot = "packed_4x8_integer_dot_product";

Int volume(const MatrixShape& shape) { return shape.m * shape.n * shape.k; }

/// Tiles are staged in runs of 8 halves, and the smallest is 16 on a side.
bool fits_tiles(Int side) { return side == 8 || side == 16; }

void set_limit(Limits& limits, std::string_view pair) {
  const std::string_view name = pair.substr(0, pair.find('='));
  const auto known = std::ranges::find(kLimitFields, name, &LimitField::name);
  if (known == kLimitFields.end() || name == pair) {
    refuse("limits: expected \"default\" or NAME=VALUE, not \"{}\"; the names are {}", pair,
           join(kLimitFields, &LimitField::name));
  }
  const std::string_view digits = pair.substr(name.size() + 1);
  Int value = 0;
  const char* last = std::to_address(digits.end());
  if (std::from_chars(std::to_address(digits.begin()), last, value).ptr != last ||
      value < known->least) {
    refuse("limits: {} must be a whole number of at least {}, not \"{}\"", name, known->least,
           digits);
  }
  limits.*known->field = value;
}

}  // namespace

std::string_view name_of(AdapterKind kind) {
  constexpr std::array names{"discrete", "integrated", "unknown", "software"};
  return names.at(static_cast<std::size_t>(kind));
}

std::vector<std::string> Capabilities::features() const {
  std::vector<std::string> names;
  if (f16) names.emplace_back("shader-f16");
  if (subgroups) names.emplace_back("subgroups");
  if (timestamps) names.emplace_back("timestamp-query");
  if (matrix) names.emplace_back(kMatrixFeature);
  return names;
}

void choose_matrix_shape(Capabilities& device, std::span<const MatrixShape> shapes) {
  device.matrix.reset();
  if (!device.f16 || !device.subgroups || device.subgroup_size == 0) {
    device.no_matrix_reason = "they need shader-f16, and subgroups of one fixed size";
    return;
  }
  for (const MatrixShape& shape : shapes) {
    if (!fits_tiles(shape.m) || !fits_tiles(shape.n) || !fits_tiles(shape.k)) continue;
    if (!device.matrix || volume(shape) > volume(*device.matrix)) device.matrix = shape;
  }
  device.no_matrix_reason =
      device.matrix ? "" : "the adapter lists no float16 matrix size with float32 accumulation";
}

void choose_int8_matrix_shape(Capabilities& device, std::span<const MatrixShape> shapes) {
  std::optional<MatrixShape>& best = device.int8_matrix;
  best.reset();
  if (!device.matrix) return;
  for (const MatrixShape& shape : shapes) {
    const bool fits_k = fits_tiles(shape.k) || shape.k == 32;
    if (!fits_tiles(shape.m) || !fits_tiles(shape.n) || !fits_k) continue;
    if (!best || volume(shape) > volume(*best)) best = shape;
  }
}

Limits parse_limits(std::string_view spec) {
  Limits limits;
  if (spec == "default") return limits;
  for (const LimitField& limit : kLimitFields)
    limits.*limit.field = std::numeric_limits<Int>::max();
  for (std::size_t begin = 0; begin <= spec.size();) {
    const std::size_t end = std::min(spec.find(',', begin), spec.size());
    set_limit(limits, spec.substr(begin, end - begin));
    begin = end + 1;
  }
  return limits;
}

Capabilities restricted(Capabilities device, const Restrictions& restrictions) {
  if (restrictions.limits) {
    for (const LimitField& limit : kLimitFields) {
      Int& value = device.limits.*limit.field;
      value = std::min(value, *restrictions.limits.*limit.field);
    }
  }
  for (const std::string& feature : restrictions.without) {
    if (feature == "timestamp-query") {
      device.timestamps = false;
      continue;
    }
    if (feature == kPackedDot) {
      device.packed_dot = false;
      continue;
    }
    if (feature == "shader-f16") {
      device.f16 = false;
    } else if (feature == "subgroups") {
      device.subgroups = false;
    } else if (!feature.ends_with(kMatrixFeature)) {
      refuse("unknown feature \"{}\"; expected shader-f16, subgroups, timestamp-query, {} or {}",
             feature, kMatrixFeature, kPackedDot);
    }
    if (device.matrix) device.no_matrix_reason = text("{} is turned off", feature);
    device.matrix.reset();
    device.int8_matrix.reset();
  }
  return device;
}

}  // namespace wgk
