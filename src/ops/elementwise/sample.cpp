#include "core/dice.h"
#include "core/dtype.h"
#include "ops/elementwise/chain.h"

namespace wgk::elementwise {
namespace {

Attributes sample_attributes(const Op& op, Dice& dice) {
  Attributes attributes;
  for (const AttributeSpec& spec : op.attributes) {
    if (!spec.fallback || dice.one_in(2)) continue;
    if (spec.kind == AttributeKind::flag) attributes.emplace(spec.name, dice.between(0, 1));
    if (spec.kind == AttributeKind::real) {
      attributes.emplace(spec.name, static_cast<double>(dice.between(1, 20)) / 10);
    }
  }
  if (op.name == "Cast") attributes["to"] = std::string(name_of(dice.pick(all_dtypes())));
  if (op.name == "BitShift") attributes["direction"] = dice.one_in(2) ? "LEFT" : "RIGHT";
  if (op.name == "Gelu" && dice.one_in(2)) attributes["approximate"] = "tanh";
  return attributes;
}

}  // namespace

Sample sample(const Op& op, Dice& dice) {
  const Int rank = dice.one_in(6) ? dice.between(0, kMaxRank) : dice.between(1, 3);
  const Shape shape = dice.shape(rank, dice.one_in(10) ? 100'000 : 3000);
  const DType dtype = dice.pick(op.name == "Where" ? all_dtypes() : op.dtypes);
  const bool variadic = op.inputs[0].kind == InputKind::variadic;
  const Int inputs = variadic ? dice.between(1, dice.one_in(4) ? 40 : 4) : std::ssize(op.inputs);

  Sample call{.attributes = sample_attributes(op, dice)};
  for (Int i = 0; i < inputs; ++i) {
    if (op.name == "Clip" && i > 0 && dice.one_in(3)) {
      call.left_out.push_back(i);
      continue;
    }
    const bool may_broadcast = inputs > 1 && (i > 0 || op.name != "PRelu");
    call.inputs.push_back(
        {.dtype = dtype, .shape = may_broadcast ? dice.broadcast_to(shape) : shape});
    if (op.name == "Clip" && i > 0) call.inputs.back().shape = {};
  }
  if (op.name == "Where") call.inputs[0].dtype = DType::boolean;
  if (op.name == "CastLike") call.inputs[1].dtype = dice.pick(all_dtypes());
  // An integer's fractional powers are rounded before they are truncated, so cannot be exact.
  if (op.name == "Pow" && dice.one_in(3)) call.inputs[1].dtype = DType::int32;
  return call;
}

}  // namespace wgk::elementwise
