#include "core/dtype.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/fill/fill.h"

namespace wgk::fill {
namespace {

Int rows_of(const Call& call) { return call.inputs[0].shape.rbegin()[1]; }
Int columns_of(const Call& call) { return call.inputs[0].shape.back(); }

std::vector<TensorType> infer(const Call& call) {
  const TensorType& x = call.inputs[0];
  if (x.rank() < 2) refuse("input has shape {}; expected a rank of at least 2", x.shape);
  const TensorType& k = call.inputs.back();
  if (call.inputs.size() > 1 && (k.dtype != DType::int64 || k.size() != 1)) {
    refuse("input k is {} {}; expected an int64 scalar", k.dtype, k.shape);
  }
  return {x};
}

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Int k = inputs.size() > 1 ? inputs[1]->integer(0) : 0;
  const bool upper = call.flag("upper");
  for (Int i = 0; i < outputs[0].size(); ++i) {
    const Int diagonal = i % columns_of(call) - i / columns_of(call) % rows_of(call);
    if (upper ? diagonal >= k : diagonal <= k) outputs[0].set_integer(i, inputs[0]->integer(i));
  }
}

Sample sample(const Op& op, Rng& rng) {
  Sample call{.attributes = {{"upper", rng.between(0, 1)}}};
  call.inputs = {{.dtype = rng.pick(op.dtypes), .shape = rng.shape(rng.between(2, 4), 3000)}};
  if (rng.one_in(2)) call.inputs.push_back({.dtype = DType::int64});
  return call;
}

void plan(Planner& planner) {
  const Call& call = planner.call();
  const DType bits = bits_dtype(size_of(call.inputs[0].dtype));
  Dispatch& dispatch = add_vec4s(planner, "fill/trilu.wgsl", bits);
  dispatch.reads("x", planner.input(0).as(bits), Access::vec4)
      .set("HAS_K", call.inputs.size() > 1)
      .uniform("rows", rows_of(call))
      .uniform("columns", columns_of(call))
      .uniform("upper", call.integer("upper"));
  if (call.inputs.size() > 1) dispatch.reads("k", planner.input(1));
}

}  // namespace

Op trilu_op() {
  return {.name = "Trilu",
          .family = "fill",
          .inputs = {{"input"}, {"k", InputKind::optional}},
          .outputs = {"output"},
          .attributes = {{"upper", AttributeKind::flag, Int{1}}},
          .dtypes = all_dtypes(),
          .infer = infer,
          .reference = reference,
          .sample = sample,
          .distribution =
              [](const Call& call, std::size_t input) {
                return input == 0 ? Distribution{}
                                  : Distribution{Distribution::Kind::indices, columns_of(call) + 1};
              },
          .variants = {vec4s_variant(plan)}};
}

}  // namespace wgk::fill
