#include "cases/report.h"

#include <array>

namespace wgk {

std::string_view name_of(Status status) {
  constexpr std::array kNames{"pass", "fail", "skip"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string_view name_of(Judge judge) {
  constexpr std::array kNames{"file", "reference", "both"};
  return kNames.at(static_cast<std::size_t>(judge));
}

Json to_json(const Capabilities& device) {
  const Limits& limits = device.limits;
  Json json{{"name", device.name},
            {"kind", name_of(device.kind)},
            {"driver", device.driver},
            {"implementation", device.implementation},
            {"features", device.features()},
            {"tensor_cores", device.matrix.has_value()},
            {"limits",
             {{"binding_bytes", limits.binding_bytes},
              {"buffer_bytes", limits.buffer_bytes},
              {"storage_bindings", limits.storage_bindings},
              {"workgroup_bytes", limits.workgroup_bytes},
              {"workgroup_size", limits.workgroup_size},
              {"groups_per_dimension", limits.groups_per_dimension}}}};
  if (!device.matrix) json["no_tensor_cores_reason"] = device.no_matrix_reason;
  return json;
}

Json to_json(const Result& result) {
  Json json{{"op", result.op},
            {"name", result.name},
            {"file", result.file},
            {"status", name_of(result.status)},
            {"ran_on", result.on_gpu ? "gpu" : "cpu"}};
  put_choice(json, result.choice);
  if (result.bad_input) json["malformed"] = true;
  if (result.judge) json["judged_by"] = name_of(*result.judge);
  if (!result.reason.empty()) json["reason"] = result.reason;
  if (!result.note.empty()) json["note"] = result.note;
  if (const std::optional<Timing>& timing = result.timing) {
    json["gpu_us"] = timing->median;
    json["spread"] = timing->spread;
    json["samples"] = timing->samples;
    json["calls_per_sample"] = timing->calls_per_sample;
  }
  if (const std::optional<OtherClocks>& clocks = result.other_clocks) {
    json["wall_us"] = clocks->wall;
    json["wall_calls"] = clocks->wall_calls;
    json["lone_us"] = clocks->lone;
  }
  for (const Metric& metric : result.metrics) {
    json["metrics"].push_back({{"type", metric.type}, {"value", metric.amount}});
  }
  if (const std::optional<Share>& share = result.share) {
    json["share"] = {{"peak", share->peak}, {"fraction", share->fraction}};
  }
  return json;
}

Json to_json(const Report& report) {
  Json json{{"version", kReportVersion},
            {"wgk", WGK_VERSION},
            {"device", report.device ? to_json(*report.device) : Json{{"name", "CPU reference"}}}};
  if (const std::optional<Peaks>& peaks = report.peaks) {
    json["peaks"] = {{"copy_gb_s", peaks->copy_bytes_per_us / 1000},
                     {"fma_gflop_s", peaks->fma_flops_per_us / 1000},
                     {"tensor_gflop_s", peaks->tensor_flops_per_us / 1000}};
  }
  Json cases = Json::array();
  for (const Result& result : report.results) {
    cases.push_back(to_json(result));
    if (!result.timing) continue;
    json["clock"] = report.device && report.device->timestamps ? "timestamps" : "wall";
    json["cold"] = report.cold;
  }
  json["cases"] = std::move(cases);
  return json;
}

}  // namespace wgk
