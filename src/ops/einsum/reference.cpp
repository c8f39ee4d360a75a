#include <algorithm>

#include "core/dtype.h"
#include "ops/einsum/einsum.h"

namespace wgk::einsum {
namespace {

struct Labelled {
  Array values;
  Labels labels;
};

/// For each of `walked`, how far it moves in the operand: along all the axes that have it.
Shape strides_in(const Equation& equation, const Labels& operand, const Labels& walked) {
  const Shape own = strides_of(equation.shape_of(operand));
  Shape strides(walked.size());
  for (std::size_t axis = 0; axis < operand.size(); ++axis) {
    if (const std::size_t at = walked.find(operand[axis]); at != Labels::npos)
      strides[at] += own[axis];
  }
  return strides;
}

/// Sums the products over all the labels that are not `kept`.
Labelled contracted(const Equation& equation, const Labelled& a, const Labelled& b,
                    const Labels& kept) {
  const bool real = is_float(a.values.dtype());
  const Labels walked = kept + without(a.labels + b.labels, kept);
  const Shape sizes = equation.shape_of(walked);
  const Shape a_strides = strides_in(equation, a.labels, walked);
  const Shape b_strides = strides_in(equation, b.labels, walked);
  const Shape flat{static_cast<Int>(std::min(equation.count_of(kept), 0x1p62))};
  check_shape(flat);
  Labelled result{Array({real ? DType::float64 : DType::int64, flat}), kept};
  const Int terms = count(std::span(sizes).subspan(kept.size()));
  for (Int i = 0; i < result.values.size(); ++i) {
    double sum = 0;
    std::uint64_t whole = 0;
    for (Int j = i * terms; j < (i + 1) * terms; ++j) {
      const Int x = offset_at(j, sizes, a_strides);
      const Int y = offset_at(j, sizes, b_strides);
      if (real) sum += a.values.real(x) * b.values.real(y);
      if (!real) whole += std::uint64_t(a.values.integer(x)) * std::uint64_t(b.values.integer(y));
    }
    real ? result.values.set_real(i, sum) : result.values.set_integer(i, static_cast<Int>(whole));
  }
  return result;
}

}  // namespace

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Equation equation = equation_of(call);
  Labelled one{Array({.dtype = outputs[0].dtype()}), ""};
  one.values.set_real(0, 1);
  std::vector<Labelled> operands;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]->size() == 0) return;
    operands.push_back({*inputs[i], equation.inputs[i]});
  }
  for (const auto& [a, b, needed, products] : contractions(equation)) {
    for (const auto& [own, other] : {std::pair(a, b), std::pair(b, a)}) {
      const Labels kept = common(operands[own].labels, needed + operands[other].labels);
      operands[own] = contracted(equation, operands[own], one, kept);
    }
    operands.push_back(contracted(equation, operands[a], operands[b], needed));
    for (const std::size_t gone : {b, a}) {
      operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(gone));
    }
  }
  const Array result = contracted(equation, operands[0], one, equation.output).values;
  for (Int i = 0; i < result.size(); ++i) {
    is_float(result.dtype()) ? outputs[0].set_real(i, result.real(i))
                             : outputs[0].set_integer(i, result.integer(i));
  }
}

}  // namespace wgk::einsum
