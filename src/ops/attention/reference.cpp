// Reads the call's own shapes and axes, and not through describe(), so that a wrong stride there
// shows.

#include <algorithm>
#include <array>
#include <cmath>

#include "core/parallel.h"
#include "ops/attention/attention.h"

namespace wgk::attention {
namespace {

/// A batch, a head, a position and a feature; for the mask, the last two are a query and a key.
using Index = std::array<Int, 4>;

/// In a tensor of up to four axes, whose axes of size 1 broadcast.
Int flattened(const Index& index, const Shape& shape) {
  Int flat = 0;
  std::size_t axis = index.size() - shape.size();
  for (const Int size : shape) flat = flat * size + index.at(axis++) % size;
  return flat;
}

/// A tensor, and for each entry of an Index, the axis that it counts along.
struct Heads {
  Shape shape;
  std::array<std::size_t, 4> axis_of{0, 1, 2, 3};

  [[nodiscard]] Int size(std::size_t entry) const { return shape[axis_of.at(entry)]; }
  [[nodiscard]] Int at(const Index& index) const {
    Index stored{};
    for (std::size_t entry = 0; entry < 4; ++entry) stored.at(axis_of.at(entry)) = index.at(entry);
    return flattened(stored, shape);
  }
};

/// An input's axes say how to transpose from it, and the result's how to transpose to it.
Heads heads_of(const Call& call, const TensorType& type, std::string_view attribute) {
  Heads heads{.shape = type.shape};
  for (std::size_t i = 0; i < 4 && call.has(attribute); ++i) {
    const auto axis = static_cast<std::size_t>(call.integers(attribute)[i]);
    if (attribute == "y_axes") {
      heads.axis_of.at(axis) = i;
    } else {
      heads.axis_of.at(i) = axis;
    }
  }
  return heads;
}

/// The softmax of one query's scores.
std::vector<double> weights_of(const Call& call, Arrays inputs, const Heads& q, const Heads& k,
                               const Index& query) {
  const auto [batch, head, position, unused] = query;
  const double scale = call.real("scale");
  const Int q_first = q.at(query);
  const Int features = q.size(3);
  std::vector<double> weights;
  for (Int key = 0; key < k.size(2); ++key) {
    const Int k_first = k.at({batch, head, key, 0});
    double sum = 0;
    for (Int i = 0; i < features; ++i)
      sum += inputs[0]->real(q_first + i) * inputs[1]->real(k_first + i);
    weights.push_back(scale * sum);
    if (inputs.size() < 4) continue;
    weights.back() +=
        inputs[3]->real(flattened({batch, head, position, key}, call.inputs[3].shape));
  }
  const double largest = std::ranges::max(weights);
  double total = 0;
  for (double& weight : weights) total += weight = std::exp(weight - largest);
  for (double& weight : weights) weight /= total;
  return weights;
}

}  // namespace

// Features are the last axis of every tensor, so they follow one another in memory.
void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  if (call.outputs[0].size() == 0) return;
  const Heads q = heads_of(call, call.inputs[0], "q_axes");
  const Heads k = heads_of(call, call.inputs[1], "k_axes");
  const Heads v = heads_of(call, call.inputs[2], "v_axes");
  const Heads y = heads_of(call, call.outputs[0], "y_axes");
  const auto attend = [&](Int batch, Int head, Int position) {
    const std::vector<double> weights = weights_of(call, inputs, q, k, {batch, head, position, 0});
    std::vector<double> sums(static_cast<std::size_t>(q.size(3)));
    for (Int key = 0; const double weight : weights) {
      Int from = v.at({batch, head, key++, 0});
      for (double& sum : sums) sum += weight * inputs[2]->real(from++);
    }
    Int to = y.at({batch, head, position, 0});
    for (const double sum : sums) outputs[0].set_real(to++, sum);
  };
  parallel_for(q.size(0) * q.size(1) * q.size(2), 2 * k.size(2) * q.size(3),
               [&](Int begin, Int end) {
                 for (Int i = begin; i < end; ++i)
                   attend(i / q.size(2) / q.size(1), i / q.size(2) % q.size(1), i % q.size(2));
               });
}

}  // namespace wgk::attention
