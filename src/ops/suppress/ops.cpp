#include <algorithm>

#include "core/text.h"
#include "ops/named_inputs.h"
#include "ops/suppress/suppress.h"

namespace wgk::suppress {
namespace {

std::optional<float> threshold(const Call& call, std::string_view name) {
  if (!call.has(name)) return std::nullopt;
  const Array given = call.tensor(name);
  if (given.size() != 1) refuse("{} has shape {}; expected a single number", name, given.shape());
  return float(given.real(0));
}

std::vector<TensorType> infer(const Call& call) {
  const Suppression s = describe(call);
  if (call.op->counter.empty()) return {{.dtype = DType::int64}};
  if (!call.has(kCount)) refuse("count is required where the data is not at hand");
  const Int given = call.integer(kCount);
  if (given < 0 || given > s.lists() * s.most_kept) {
    refuse("count is {}; expected 0 to {}", given, s.lists() * s.most_kept);
  }
  return {{.dtype = DType::int64, .shape = {given, 3}}};
}

Variant variant(void (*plan)(Planner&)) {
  return {.name = "greedy",
          .summary = "sorts the scores, and then a workgroup takes each class's boxes in turn",
          .plan = plan};
}

}  // namespace

Suppression describe(const Call& call) {
  const TensorType& scores = call.inputs[1];
  expect_same_dtype(call, 0, 1);
  if (scores.rank() != 3) refuse("scores has shape {}; expected [batch, class, box]", scores.shape);
  expect_type(call, "boxes", {scores.dtype, {scores.shape[0], scores.shape[2], 4}});
  const Int most =
      call.has("max_output_boxes_per_class") ? call.integer("max_output_boxes_per_class") : 0;
  const Suppression s{.batches = scores.shape[0],
                      .classes = scores.shape[1],
                      .boxes = scores.shape[2],
                      .most_kept = std::clamp<Int>(most, 0, scores.shape[2]),
                      .centred = call.flag("center_point_box"),
                      .iou_threshold = threshold(call, "iou_threshold").value_or(0),
                      .score_threshold = threshold(call, "score_threshold")};
  if (s.iou_threshold >= 0 && s.iou_threshold <= 1) return s;
  refuse("iou_threshold is {}; expected 0 to 1", s.iou_threshold);
}

std::vector<Op> ops() {
  constexpr InputKind kOnHost = InputKind::attribute;
  const Op counter{.name = "NonMaxSuppressionCount",
                   .domain = kWgk,
                   .family = "suppress",
                   .inputs = {{"boxes"},
                              {"scores"},
                              {"max_output_boxes_per_class", kOnHost},
                              {"iou_threshold", kOnHost},
                              {"score_threshold", kOnHost}},
                   .outputs = {kCount},
                   // As tensors, because files give a score_threshold of minus infinity.
                   .attributes = {{"max_output_boxes_per_class"},
                                  {"iou_threshold", AttributeKind::tensor},
                                  {"score_threshold", AttributeKind::tensor},
                                  {"center_point_box", AttributeKind::flag, Int{0}}},
                   .dtypes = {DType::float32, DType::float16},
                   .infer = infer,
                   .reference = ForTools<Reference>(reference),
                   .sample = sample,
                   .distribution = distribution,
                   .variants = {variant(plan_count)}};
  Op op = counter;
  op.name = "NonMaxSuppression";
  op.domain = kOnnx;
  op.counter = counter.name;
  op.inputs.push_back({kCount, kOnHost});
  op.outputs = {"selected_indices"};
  op.attributes.push_back({kCount});
  op.variants = {variant(plan_indices)};
  return {counter, op};
}

}  // namespace wgk::suppress
