#include "core/dtype.h"
#include "core/rng.h"
#include "ops/elementwise/chain.h"

namespace wgk::elementwise {
namespace {

Attributes sample_attributes(const Op& op, Rng& rng) {
  Attributes attributes;
  for (const AttributeSpec& spec : op.attributes) {
    if (!spec.fallback || rng.one_in(2)) continue;
    if (spec.kind == AttributeKind::flag) attributes.emplace(spec.name, rng.between(0, 1));
    if (spec.kind == AttributeKind::real) {
      attributes.emplace(spec.name, static_cast<double>(rng.between(1, 20)) / 10);
    }
  }
  if (op.name == "Cast") attributes["to"] = std::string(name_of(rng.pick(all_dtypes())));
  if (op.name == "BitShift") attributes["direction"] = rng.one_in(2) ? "LEFT" : "RIGHT";
  if (op.name == "Gelu" && rng.one_in(2)) attributes["approximate"] = "tanh";
  return attributes;
}

}  // namespace

Sample sample(const Op& op, Rng& rng) {
  const Int rank = rng.one_in(6) ? rng.between(0, kMaxRank) : rng.between(1, 3);
  const Shape shape = rng.shape(rank, rng.one_in(10) ? 100'000 : 3000);
  const DType dtype = rng.pick(op.name == "Where" ? all_dtypes() : op.dtypes);
  const bool variadic = op.inputs[0].kind == InputKind::variadic;
  const Int inputs = variadic ? rng.between(1, rng.one_in(4) ? 40 : 4) : std::ssize(op.inputs);

  Sample call{.attributes = sample_attributes(op, rng)};
  for (Int i = 0; i < inputs; ++i) {
    if (op.name == "Clip" && i > 0 && rng.one_in(3)) {
      call.left_out.push_back(i);
      continue;
    }
    const bool may_broadcast = inputs > 1 && (i > 0 || op.name != "PRelu");
    call.inputs.push_back(
        {.dtype = dtype, .shape = may_broadcast ? rng.broadcast_to(shape) : shape});
    if (op.name == "Clip" && i > 0) call.inputs.back().shape = {};
  }
  if (op.name == "Where") call.inputs[0].dtype = DType::boolean;
  if (op.name == "CastLike") call.inputs[1].dtype = rng.pick(all_dtypes());
  // An integer's fractional powers are rounded before they are truncated, so cannot be exact.
  if (op.name == "Pow" && rng.one_in(3)) call.inputs[1].dtype = DType::int32;
  return call;
}

}  // namespace wgk::elementwise
