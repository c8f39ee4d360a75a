#include <algorithm>
#include <cmath>

#include "core/parallel.h"
#include "ops/attention/attention.h"

namespace wgk::attention {
namespace {

void attend(const Attention& a, double scale, Arrays inputs, Int line, Array& y) {
  const Int head = line / a.queries;
  const auto at = [&](const Shape& strides, Int position) {
    return head / a.heads * strides[0] + head % a.heads * strides[1] + position * strides[2];
  };
  const Int query = line % a.queries;
  std::vector<double> weights;
  for (Int key = 0; key < a.keys; ++key) {
    double sum = 0;
    for (Int i = 0; i < a.features; ++i) {
      sum += inputs[0]->real(at(a.q, query) + i) * inputs[1]->real(at(a.k, key) + i);
    }
    const double mask = a.mask.empty() ? 0 : inputs[3]->real(at(a.mask, query) + key * a.mask[3]);
    weights.push_back(scale * sum + mask);
  }
  const double largest = std::ranges::max(weights);
  double total = 0;
  for (double& weight : weights) total += weight = std::exp(weight - largest);
  for (Int i = 0; i < a.features; ++i) {
    double sum = 0;
    for (Int key = 0; key < a.keys; ++key) {
      sum += weights[static_cast<std::size_t>(key)] * inputs[2]->real(at(a.v, key) + i);
    }
    y.set_real(at(a.y, query) + i, sum / total);
  }
}

}  // namespace

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Attention a = describe(call);
  const double scale = call.real("scale");
  parallel_for(a.batches * a.heads * a.queries, 2 * a.keys * a.features, [&](Int begin, Int end) {
    for (Int line = begin; line < end; ++line) attend(a, scale, inputs, line, outputs[0]);
  });
}

}  // namespace wgk::attention
