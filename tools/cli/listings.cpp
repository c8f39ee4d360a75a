// devices and ops.

#include "api/open.h"
#include "cases/flat_forms.h"
#include "ops/registry.h"
#include "output.h"
#include "selection.h"

namespace wgk::cli {
namespace {

void print_adapter(std::size_t index, const Capabilities& device) {
  const Limits& limits = device.limits;
  const auto size = [](Int bytes) { return byte_size(static_cast<std::uint64_t>(bytes)); };
  say("{}: {} ({})\n   {}, on {}\n   features: {}", index, device.name, name_of(device.kind),
      device.implementation, device.driver,
      device.features().empty() ? "none" : join(device.features()));
  say("   limits: buffers of {}, {} bindings of {}, workgroups of {} threads and {}",
      size(limits.buffer_bytes), limits.storage_bindings, size(limits.binding_bytes),
      limits.workgroup_size, size(limits.workgroup_bytes));
  if (const std::optional<MatrixShape>& shape = device.matrix) {
    say("   tensor cores: in use for float16, as {}x{}x{}", shape->m, shape->n, shape->k);
  } else {
    say("   tensor cores: not in use: {}", device.no_matrix_reason);
  }
}

Json print_op(const Op& op) {
  say("{}({})\n  dtypes: {}", op.name, join(op.inputs, &InputSpec::name), join(op.dtypes));
  if (op.domain != kOnnx) say("  domain: {}", op.domain);
  if (!op.attributes.empty()) say("  attributes: {}", join(op.attributes, &AttributeSpec::name));
  Json json{{"name", op.name},
            {"domain", op.domain},
            {"family", op.family},
            {"dtypes", Json::array()},
            {"variants", Json::array()}};
  for (const DType dtype : op.dtypes) json["dtypes"].push_back(name_of(dtype));
  for (const Variant& variant : op.variants) {
    say("  {}: {}", variant.name, variant.summary);
    Json tunables = Json::object();
    for (const Tunable& tunable : variant.tunables) {
      say("    {} {}", tunable.name, tunable.values);
      tunables[std::string(tunable.name)] = tunable.values;
    }
    json["variants"].push_back(
        {{"name", variant.name}, {"summary", variant.summary}, {"tunables", tunables}});
  }
  return json;
}

}  // namespace

Exit devices(const Arguments& arguments) {
  const Restrictions restrictions = restrictions_of(arguments);
  Json all = Json::array();
  for (const Capabilities& adapter : list_adapters()) {
    const Capabilities device = restricted(adapter, restrictions);
    print_adapter(all.size(), device);
    all.push_back(to_json(device));
  }
  if (all.empty())
    say("There is no WebGPU adapter. On Linux, it takes a Vulkan driver and libvulkan1.");
  say("cpu: the reference, which is far slower than any GPU");
  if (!arguments.json.empty())
    write_json(arguments.json, {{"version", kReportVersion}, {"devices", all}});
  return Exit::ok;
}

Exit ops(const Arguments& arguments) {
  Json all = Json::array();
  if (arguments.op.empty()) {
    for (const Op& op : all_ops()) all.push_back(print_op(op));
    for (const Op& op : flat_forms()) all.push_back(print_op(op));
  } else {
    all.push_back(print_op(case_op_named(arguments.op)));
  }
  if (!arguments.json.empty())
    write_json(arguments.json, {{"version", kReportVersion}, {"ops", all}});
  return Exit::ok;
}

}  // namespace wgk::cli
