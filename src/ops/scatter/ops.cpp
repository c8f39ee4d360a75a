#include <algorithm>
#include <array>
#include <utility>

#include "core/dtype.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/gather/gather.h"
#include "ops/scatter/scatter.h"

namespace wgk::scatter {
namespace {

constexpr std::array<std::string_view, 6> kReductions{"none", "add", "mul", "max", "min", "mean"};

bool can_reduce(DType dtype, Reduction reduction) {
  if (dtype == DType::float64 || dtype == DType::bfloat16) return reduction == Reduction::none;
  return dtype != DType::boolean || reduction != Reduction::mean;
}

std::vector<TensorType> infer(const Call& call) {
  const TensorType& data = call.inputs[0];
  const Shape& indices = call.inputs[1].shape;
  if (names_elements(call)) gather::check_element_indices(call);
  const Shape expected = names_elements(call) ? indices : gather::tuples_of(call).selection;
  if (call.inputs[2].shape != expected) {
    refuse("updates are {}; with data {} and indices {}, expected {}", call.inputs[2].shape,
           data.shape, indices, expected);
  }
  expect_same_dtype(call, 0, 2);
  if (!can_reduce(data.dtype, reduction_of(call))) {
    refuse("data is {}, which has no reduction \"{}\"; expected float32, float16 or an integer",
           data.dtype, call.string("reduction"));
  }
  return {data};
}

Sample sample(const Op& op, Rng& rng) {
  const bool elements = op.attribute("axis") != nullptr;
  Sample call = elements ? gather::sample_elements(op, rng) : gather::sample_tuples(op, rng, 0);
  const TensorType data = call.inputs[0];
  Shape updates = call.inputs[1].shape;
  if (!elements) {
    const Int length = updates.back();
    updates.pop_back();
    updates.insert(updates.end(), data.shape.begin() + length, data.shape.end());
  }
  call.inputs.push_back({data.dtype, updates});
  const auto drawn = static_cast<std::size_t>(rng.one_in(3) ? 0 : rng.between(0, 5));
  if (op.attribute("reduction") != nullptr && can_reduce(data.dtype, Reduction(drawn))) {
    call.attributes["reduction"] = std::string(kReductions.at(drawn));
  }
  return call;
}

Distribution distribution(const Call& call, std::size_t input) {
  using enum Distribution::Kind;
  if (input == 1) return gather::index_distribution(call);
  const Reduction reduction = reduction_of(call);
  const DType dtype = call.inputs[0].dtype;
  if (reduction == Reduction::mul) return {.kind = factors, .size = updates_of(call).layout.size};
  return {.kind = reduction != Reduction::none && is_float(dtype) ? numbers : bits};
}

Op op_of(std::string_view name, std::vector<AttributeSpec> attributes) {
  const bool elements = attributes.front().name == "axis";
  return {.name = name,
          .family = "scatter",
          .inputs = {{.name = "data"}, {.name = "indices"}, {.name = "updates"}},
          .outputs = {"output"},
          .attributes = std::move(attributes),
          .dtypes = all_dtypes(),
          .infer = infer,
          .reference = reference,
          .rounding = rounding,
          .sample = sample,
          .distribution = distribution,
          .variants = variants(elements)};
}

}  // namespace

Reduction reduction_of(const Call& call) {
  if (!call.has("reduction")) return Reduction::none;
  const auto found = static_cast<std::size_t>(
      std::ranges::find(kReductions, call.string("reduction")) - kReductions.begin());
  if (found == kReductions.size()) {
    refuse("reduction is \"{}\"; expected one of {}", call.string("reduction"), join(kReductions));
  }
  return static_cast<Reduction>(found);
}

Updates updates_of(const Call& call) {
  if (names_elements(call)) return {around_axis(call.inputs[1].shape, gather::axis_of(call)), 1};
  const gather::Tuples tuples = gather::tuples_of(call);
  return {{.outer = 1, .size = tuples.count, .inner = 1}, tuples.slice};
}

std::vector<Op> ops() {
  const AttributeSpec axis{"axis", AttributeKind::integer, Int{0}};
  const AttributeSpec reduction{"reduction", AttributeKind::string, std::string("none")};
  Op old = op_of("Scatter", {axis});
  old.opsets = {.first = 9, .last = 10};
  old.rounding = nullptr;
  std::erase_if(old.variants, [](const Variant& variant) { return variant.name == "tallies"; });
  return {op_of("ScatterND", {reduction}), op_of("ScatterElements", {axis, reduction}), old};
}

}  // namespace wgk::scatter
