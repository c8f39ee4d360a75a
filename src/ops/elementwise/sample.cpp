#include "core/dtype.h"
#include "core/rng.h"
#include "ops/elementwise/chain.h"
#include "ops/elementwise/fusion.h"
#include "ops/registry.h"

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
  if (op.name == "Cast") attributes["to"] = std::string(name_of(rng.pick(op.dtypes)));
  if (op.name == "BitShift") attributes["direction"] = rng.one_in(2) ? "LEFT" : "RIGHT";
  if (op.name == "Gelu" && rng.one_in(2)) attributes["approximate"] = "tanh";
  return attributes;
}

/// Those that keep moderate values moderate, so that a chain's error bound stays tight.
const Op& sample_link(Rng& rng, DType dtype, bool binary) {
  using Names = std::vector<std::string_view>;
  if (!is_real(dtype)) {
    return op_named(binary ? rng.pick(Names{"Add", "Sub", "Mul", "Max", "Min", "BitwiseXor"})
                           : rng.pick(Names{"Abs", "Sign", "BitwiseNot"}));
  }
  return op_named(binary ? rng.pick(Names{"Add", "Sub", "Mul", "Max", "Min", "Mean"})
                         : rng.pick(Names{"Neg", "Relu", "Sigmoid", "Tanh", "Erf", "Gelu", "Elu",
                                          "LeakyRelu", "HardSigmoid"}));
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
    if (i > 0 && op.inputs.back().kind == InputKind::optional && rng.one_in(3)) {
      call.left_out.push_back(i);
      continue;
    }
    const bool may_broadcast = inputs > 1 && (i > 0 || op.name != "PRelu");
    call.inputs.push_back(
        {.dtype = dtype, .shape = may_broadcast ? rng.broadcast_to(shape) : shape});
    if (op.name == "Clip" && i > 0) call.inputs.back().shape = {};
  }
  if (op.name == "Where") call.inputs[0].dtype = DType::boolean;
  if (op.name == "CastLike") call.inputs[1].dtype = rng.pick(op.dtypes);
  // An integer's fractional powers are rounded before they are truncated, so cannot be exact.
  if (op.name == "Pow" && rng.one_in(3)) call.inputs[1].dtype = DType::int32;
  return call;
}

Sample sample_chain(const Op& /*op*/, Rng& rng) {
  using enum DType;
  const Shape shape = rng.shape(rng.between(0, 4), rng.one_in(10) ? 100'000 : 3000);
  const auto dtype = rng.pick<DType>({float32, float16, float32, float16, int8, uint32, int64});
  const auto inputs = static_cast<std::size_t>(rng.between(1, 4));
  Sample call;
  std::vector<Link> links;
  const auto add = [&](const Op& op, Attributes attributes, decltype(Link::operands) operands) {
    links.push_back({&op, std::move(attributes), std::move(operands)});
    return inputs + links.size() - 1;
  };
  std::size_t result = 0;
  for (std::size_t input = 0; input < inputs; ++input) {
    call.inputs.push_back({input > 0 && rng.one_in(6) ? int32 : dtype, rng.broadcast_to(shape)});
    std::size_t value = input;
    if (call.inputs.back().dtype != dtype) {
      value = add(op_named("Cast"), {{"to", std::string(name_of(dtype))}}, {input});
    }
    if (input > 0 && rng.one_in(6)) {
      result = add(op_named("Where"), {}, {add(op_named("Less"), {}, {0, value}), result, value});
    } else if (input > 0) {
      result = add(sample_link(rng, dtype, true), {}, {result, value});
    }
    if (input == 0 || rng.one_in(2)) {
      const Op& unary = sample_link(rng, dtype, false);
      result = add(unary, sample_attributes(unary, rng), {result});
    }
  }
  call.attributes = chain_attributes(links);
  return call;
}

}  // namespace wgk::elementwise
