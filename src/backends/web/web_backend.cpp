#include "backends/web/web_backend.h"

#include <algorithm>
#include <array>

#include "shader/kernel.h"

namespace wgk::web {
namespace {

val binding_type(BufferUse use) {
  constexpr std::array kTypes{"uniform", "read-only-storage", "storage"};
  return val(kTypes.at(static_cast<std::size_t>(use)));
}

AdapterKind kind_named(const std::string& name) {
  for (const auto kind : {AdapterKind::discrete, AdapterKind::integrated, AdapterKind::software}) {
    if (name_of(kind) == name) return kind;
  }
  return AdapterKind::unknown;
}

Limits limits_of(const val& limits) {
  const auto limit = [&](const char* name) { return integer_of(limits[name]); };
  return {.binding_bytes = limit("maxStorageBufferBindingSize"),
          .buffer_bytes = limit("maxBufferSize"),
          .storage_bindings = std::min(limit("maxStorageBuffersPerShaderStage"),
                                       limit("maxBindingsPerBindGroup") - 1),
          .workgroup_bytes = limit("maxComputeWorkgroupStorageSize"),
          .workgroup_size = std::min(limit("maxComputeInvocationsPerWorkgroup"),
                                     limit("maxComputeWorkgroupSizeX")),
          .groups_per_dimension = limit("maxComputeWorkgroupsPerDimension")};
}

std::vector<MatrixShape> shapes_of(const val& list) {
  std::vector<MatrixShape> shapes;
  for (const val& shape : emscripten::vecFromJSArray<val>(list)) {
    shapes.push_back(
        {.m = integer_of(shape["M"]), .n = integer_of(shape["N"]), .k = integer_of(shape["K"])});
  }
  return shapes;
}

}  // namespace

Capabilities capabilities_of(const val& description) {
  const auto has = [&](const char* feature) {
    return description["features"].call<bool>("includes", val(feature));
  };
  Capabilities device{.name = description["name"].as<std::string>(),
                      .driver = description["driver"].as<std::string>(),
                      .implementation = description["implementation"].as<std::string>(),
                      .kind = kind_named(description["kind"].as<std::string>()),
                      .limits = limits_of(description["limits"]),
                      .f16 = has("shader-f16"),
                      .timestamps = has("timestamp-query"),
                      .subgroups = has("subgroups"),
                      .subgroup_size = integer_of(description["subgroupSize"]),
                      .packed_dot = description["packedDot"].as<bool>(),
                      .no_matrix_reason = "this adapter offers no subgroup matrices"};
  const std::vector<MatrixShape> shapes = shapes_of(description["matrices"]);
  if (!shapes.empty()) choose_matrix_shape(device, shapes);
  choose_int8_matrix_shape(device, shapes_of(description["int8Matrices"]));
  return device;
}

void WebBackend::try_matrices() {
  if (!capabilities_.matrix) return;
  try {
    create_pipeline("matrix trial", matrix_trial_wgsl(capabilities_), {});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::shader) throw;
    fail_matrix_trial(capabilities_);
  }
}

Handle WebBackend::create_buffer(Int bytes, BufferUse use) {
  host_("createBuffer", next_handle(), bytes, use == BufferUse::uniform);
  return last_handle_;
}

Handle WebBackend::create_pipeline(const std::string& label, const std::string& wgsl,
                                   std::span<const BufferUse> bindings) {
  const val types = val::array();
  for (const BufferUse use : bindings) types.call<void>("push", binding_type(use));
  host_("createPipeline", next_handle(), label, wgsl, types);
  return last_handle_;
}

Handle WebBackend::create_bind_group(Handle pipeline, std::span<const BufferRange> ranges) {
  const val numbers = val::array();
  for (const BufferRange& range : ranges) {
    numbers.call<void>("push", range.buffer, static_cast<double>(range.offset),
                       static_cast<double>(range.bytes));
  }
  host_("createBindGroup", next_handle(), pipeline, numbers);
  return last_handle_;
}

void WebBackend::destroy_buffer(Handle buffer) noexcept { host_("destroyBuffer", buffer); }

void WebBackend::release_bind_group(Handle group) noexcept { dispatch(0, group, 0, 0); }

void WebBackend::send_batch() {
  if (batch_.empty()) return;
  const val words =
      val(emscripten::typed_memory_view(batch_.size(), batch_.data())).call<val>("slice");
  batch_.clear();
  host_("dispatchAll", words);
}

void WebBackend::write(Handle buffer, Int offset, std::span<const std::byte> bytes) {
  host_("write", buffer, offset, view_of(bytes));
}

void WebBackend::dispatch(Handle pipeline, Handle bind_group, std::uint32_t x, std::uint32_t y) {
  batch_.insert(batch_.end(), {std::uint32_t{pipeline}, std::uint32_t{bind_group}, x, y});
}

void WebBackend::read(Handle buffer, Int offset, std::span<std::byte> out) {
  send_batch();
  host_("read", buffer, offset, view_of(out));
}

void WebBackend::submit() {
  send_batch();
  host_("submit");
}

void WebBackend::start_timer() {
  send_batch();
  host_("startTimer");
}

void WebBackend::wait() {
  send_batch();
  host_("wait");
}

double WebBackend::stop_timer() {
  send_batch();
  return host_("stopTimer").as<double>();
}

}  // namespace wgk::web
