#include <cmath>

#include "core/magnitudes.h"
#include "core/rng.h"
#include "ops/attention/attention.h"

namespace wgk::attention {
namespace {

Sample sample(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const Shape q{rng.between(1, 2), rng.between(1, 3), rng.size(140),
                rng.pick<Int>({4, 12, 32, 64})};
  const Shape k{q[0], q[1], 1 + rng.size(rng.one_in(3) ? 300 : 20), q[3]};
  Sample call{.attributes = {{"scale", rng.pick<double>({1, 0.125, 0.75, -0.5})}}};
  const auto some_axes = [&](const char* name) {
    auto axes = rng.pick<Shape>({{0, 1, 2, 3}, {0, 2, 1, 3}, {1, 2, 0, 3}, {2, 0, 1, 3}});
    call.attributes[name] = axes;
    return axes;
  };
  for (const auto& [name, sizes] : {std::pair("q_axes", q), {"k_axes", k}, {"v_axes", k}}) {
    const Shape axes = some_axes(name);
    Shape stored(4);
    for (std::size_t i = 0; i < 4; ++i) stored[static_cast<std::size_t>(axes[i])] = sizes[i];
    call.inputs.push_back({dtype, stored});
  }
  some_axes("y_axes");
  if (rng.one_in(2)) call.inputs.push_back({dtype, rng.broadcast_to({q[0], q[1], q[2], k[2]})});
  return call;
}

// A score's error is a relative error of its weight, and the result is a weighted mean of V.
Tolerance rounding(const Call& call, Arrays inputs) {
  const Attention a = describe(call);
  const double scores = std::fabs(call.real("scale")) * static_cast<double>(a.features) *
                        root_mean_square(*inputs[0]) * root_mean_square(*inputs[1]);
  const double sums = std::sqrt(static_cast<double>(a.keys));
  return {.absolute = 0x1p-22 * (4 + scores + sums) * largest_finite(*inputs[2])};
}

AttributeSpec axes(std::string_view name) { return {name, AttributeKind::integers}; }

}  // namespace

std::vector<Op> ops() {
  return {{.name = "FusedAttention",
           .domain = kWgk,
           .family = "attention",
           .inputs = {{"Q"}, {"K"}, {"V"}, {"mask", InputKind::optional}},
           .outputs = {"Y"},
           .attributes = {{"scale", AttributeKind::real, 1.0},
                          axes("q_axes"),
                          axes("k_axes"),
                          axes("v_axes"),
                          axes("y_axes")},
           .dtypes = {DType::float32, DType::float16},
           .infer = [](const Call& call) -> std::vector<TensorType> {
             return {{.dtype = call.inputs[0].dtype, .shape = describe(call).result_shape}};
           },
           .reference = reference,
           .rounding = rounding,
           .flops =
               [](const Call& call) {
                 return 4 * static_cast<double>(call.outputs[0].size() * describe(call).keys);
               },
           .sample = sample,
           .distribution = [](const Call&,
                              std::size_t) { return Distribution{Distribution::Kind::numbers}; },
           .variants = {flash_variant()}}};
}

}  // namespace wgk::attention
