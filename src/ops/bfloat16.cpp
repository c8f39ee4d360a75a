#include "ops/bfloat16.h"

#include <algorithm>
#include <list>
#include <map>
#include <numeric>
#include <utility>

#include "core/rng.h"
#include "ops/compose.h"

namespace wgk {
namespace {

/// Whether the float32 call between casts stands for the bfloat16 one.
bool can_widen(const Op& op) {
  const auto names_dtype = [](const AttributeSpec& it) { return it.kind == AttributeKind::dtype; };
  return op.domain != kWgk && op.origin == Origin::kernels && op.counter.empty() &&
         !op.inputs.empty() && op.inputs[0].kind != InputKind::attribute &&
         std::ranges::none_of(op.inputs, &InputSpec::updated) &&
         std::ranges::none_of(op.attributes, names_dtype);
}

std::map<std::string_view, Reference*>& plain_references() {
  static std::map<std::string_view, Reference*> references;
  return references;
}

/// Each operator's dtypes and sampler from before.
std::map<std::string_view, Op>& plain_ops() {
  static std::map<std::string_view, Op> ops;
  return ops;
}

/// A fifth of the float16 calls become bfloat16.
Sample sample_bfloat16(const Op& op, Rng& rng) {
  const Op& plain = plain_ops().at(op.name);
  const bool narrowed = op.dtypes.back() != DType::bfloat16;
  Sample sample = plain.sample(narrowed ? op : plain, rng);
  const Int drawn = std::reduce(rng.draws().begin(), rng.draws().end());
  for (TensorType& input : sample.inputs) {
    if (!narrowed && drawn % 5 == 4 && input.dtype == DType::float16) input.dtype = DType::bfloat16;
  }
  return sample;
}

bool has_bfloat16(const Call& call) {
  return std::ranges::count(call.inputs, DType::bfloat16, &TensorType::dtype) > 0;
}

void copy_values(const Array& from, Array& to) {
  for (Int i = 0; i < from.size(); ++i) to.set_real(i, from.real(i));
}

/// Runs the plain reference on float32 copies. On bfloat16 it would also round what it passes on
/// inside, such as a cache's new keys.
void widened_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  Reference* plain = plain_references().at(call.op->name);
  if (!has_bfloat16(call)) return plain(call, inputs, outputs);
  Call wide = call;
  std::list<Array> copies;
  std::vector<const Array*> operands(inputs.begin(), inputs.end());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (wide.inputs[i].dtype != DType::bfloat16) continue;
    wide.inputs[i].dtype = DType::float32;
    copy_values(*inputs[i], copies.emplace_back(wide.inputs[i]));
    operands[i] = &copies.back();
  }
  for (TensorType& output : wide.outputs) {
    if (output.dtype == DType::bfloat16) output.dtype = DType::float32;
  }
  std::vector<Array> results(wide.outputs.begin(), wide.outputs.end());
  plain(wide, operands, results);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].dtype() == DType::bfloat16) {
      copy_values(results[i], outputs[i]);
    } else {
      outputs[i] = std::move(results[i]);
    }
  }
}

void plan_widened(Planner& planner) {
  const Call& call = planner.call();
  std::vector<std::optional<ShapedSlot>> inputs(call.operand_index.back() + 1);
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    ShapedSlot input = planner.shaped_input(i);
    if (input.slot.dtype == DType::bfloat16) {
      input = compose(planner, "Cast", {{"to", "float32"}}, {input})[0];
    }
    inputs[call.operand_index[i]] = input;
  }
  std::vector<Slot> targets;
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    const Slot y = planner.output(i);
    targets.push_back(y.dtype == DType::bfloat16 ? planner.scratch(DType::float32, y.size()) : y);
  }
  const std::vector results = compose(planner, call.op->name, call.attributes, inputs, targets);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (call.outputs[i].dtype != DType::bfloat16) continue;
    compose(planner, "Cast", {{"to", "bfloat16"}}, {results[i]}, {planner.output(i)});
  }
}

void add_widened_variant(Op& op) {
  if (op.reference != nullptr) {
    plain_references().emplace(op.name, std::exchange(op.reference, widened_reference));
  }
  for (Variant& variant : op.variants) {
    variant.judge = [judge = variant.judge](const Call& call, const Capabilities& device) {
      return has_bfloat16(call) ? Verdict::cannot("it takes no bfloat16") : judge(call, device);
    };
  }
  op.variants.push_back({.name = "widened",
                         .summary = "bfloat16, cast to float32 and back",
                         .judge =
                             [](const Call& call, const Capabilities&) {
                               return has_bfloat16(call) ? Verdict::should()
                                                         : Verdict::cannot("it takes bfloat16");
                             },
                         .plan = plan_widened});
}

}  // namespace

void add_bfloat16(std::vector<Op>& ops) {
  for (Op& op : ops) {
    const auto takes = [&](DType dtype) { return std::ranges::count(op.dtypes, dtype) > 0; };
    if (!takes(DType::float16) || takes(DType::bfloat16)) continue;
    const bool chain = op.family == "elementwise";
    if (!chain && !can_widen(op)) continue;
    if (kHasTools) plain_ops().emplace(op.name, op);
    op.dtypes.push_back(DType::bfloat16);
    op.sample = sample_bfloat16;
    if (!chain) add_widened_variant(op);
  }
}

}  // namespace wgk
