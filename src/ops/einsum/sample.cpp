#include <algorithm>
#include <cmath>

#include "core/magnitudes.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/einsum/einsum.h"

namespace wgk::einsum {
namespace {

constexpr std::string_view kLetters = "ijkLm";

Labels sample_labels(Rng& rng) {
  Labels labels;
  for (Int left = rng.between(0, 3); left > 0; --left) {
    labels += kLetters[static_cast<std::size_t>(rng.between(0, std::ssize(kLetters) - 1))];
  }
  return labels;
}

}  // namespace

Sample sample(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  Shape sizes;
  for (std::size_t i = 0; i < kLetters.size(); ++i) sizes.push_back(rng.size(i < 2 ? 20 : 5));
  // The commonest equation, which then has many shapes.
  if (rng.one_in(10)) {
    return {{{"equation", "ij,jk->ik"}},
            {{dtype, {sizes[0], sizes[1]}}, {dtype, {sizes[1], sizes[2]}}}};
  }
  const Shape batch = rng.shape(rng.one_in(3) ? rng.between(1, 2) : 0, 6);
  const std::string_view dots = batch.empty() ? "" : "...";
  Sample call;
  std::vector<std::string> terms;
  for (Int left = rng.pick<Int>({2, 2, 2, 1, 3, 4}); left > 0; --left) {
    const Labels labels = sample_labels(rng);
    Shape shape = batch;
    for (Int& size : shape) size = rng.one_in(4) ? 1 : size;
    for (const char label : labels) shape.push_back(sizes[kLetters.find(label)]);
    call.inputs.push_back({dtype, shape});
    terms.push_back(text("{}{}", dots, labels));
  }
  std::string equation = join(terms);
  if (!rng.one_in(4)) equation += text("->{}{}", common(sample_labels(rng), equation), dots);
  call.attributes["equation"] = equation;
  return call;
}

// MatMul's, with all of a result's terms as K.
Tolerance rounding(const Call& call, Arrays inputs) {
  const Equation equation = equation_of(call);
  const double terms = equation.count_of(without(join(equation.inputs, {}, ""), equation.output));
  double term = 1;
  for (const Array* input : inputs) term *= root_mean_square(*input);
  return {.absolute = 0x1p-20 * (terms + 64) * term, .relative = 0x1p-21 * std::sqrt(terms)};
}

}  // namespace wgk::einsum
