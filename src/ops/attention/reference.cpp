#include "ops/attention/reference.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/magnitudes.h"
#include "core/parallel.h"

namespace wgk::attention {
namespace {

/// Beside a bias of this size, float32 and float64 both lose the score.
constexpr double kDrowning = 1e30;

/// The keys and values of one head.
struct Memory {
  std::vector<Head> keys;
  std::vector<Head> values;
};

Head attend_one(const Formula& f, const Memory& memory, Pair pair) {
  using enum ScoresOutput::After;
  const auto show = [&](ScoresOutput::After step, double value) {
    if (f.scores == nullptr || f.step != step) return;
    f.scores->set_real(place_in(f.scores->shape(), {pair.batch, pair.head, pair.query, pair.key}),
                       value);
  };
  const Head q = f.q(pair.batch, pair.head, pair.query);
  std::vector<double> scores;
  for (pair.key = 0; pair.key < f.sizes.keys; ++pair.key) {
    const Head& k = memory.keys[scores.size()];
    double score = f.scale * std::transform_reduce(q.begin(), q.end(), k.begin(), 0.0);
    show(product, score);
    if (f.softcap > 0) score = f.softcap * std::tanh(score / f.softcap);
    show(softcap, score);
    const bool unseen = f.sees && !f.sees(pair);
    // An infinity from the inputs shows as it is.
    const bool may_hide = unseen || score != kMinusInfinity;
    if (unseen) {
      score = kMinusInfinity;
    } else if (f.masked) {
      score = f.masked(pair, score);
    }
    show(masks, may_hide && score == kMinusInfinity ? f.hidden : score);
    scores.push_back(score);
  }

  const double sink = f.sink ? f.sink(pair.head) : kMinusInfinity;
  double largest = std::max(sink, std::numeric_limits<double>::lowest());
  for (const double score : scores) largest = std::fmax(largest, score);
  double total = std::exp(sink - largest);
  for (const double score : scores) total += std::exp(score - largest);
  if (f.guarded && std::isnan(total)) total = 0;

  Head y(static_cast<std::size_t>(f.sizes.value_features), total == 0 ? f.without_keys : 0 * total);
  for (pair.key = 0; pair.key < f.sizes.keys; ++pair.key) {
    const auto key = static_cast<std::size_t>(pair.key);
    const double weight = total == 0 ? 0 : std::exp(scores[key] - largest) / total;
    show(softmax, weight);
    if (scores[key] == kMinusInfinity) continue;
    const double* value = memory.values[key].data();
    for (double& sum : y) sum += weight * *value++;
  }
  return y;
}

}  // namespace

Int place_in(const Shape& shape, std::initializer_list<Int> index) {
  Int place = 0;
  const Int* along = index.end() - shape.size();
  for (const Int size : shape) place = place * size + *along++ * (size == 1 ? 0 : 1);
  return place;
}

HeadAt heads_in(const Array& array, Int features, Int first) {
  return [&array, features, first](Int batch, Int head, Int position) {
    Int at = array.type().rank() == 4
                 ? place_in(array.shape(), {batch, head, position, 0})
                 : place_in(array.shape(), {batch, position, first + head * features});
    Head values(static_cast<std::size_t>(features));
    for (double& value : values) value = array.real(at++);
    return values;
  };
}

void store_head(Array& array, Int batch, Int head, Int position, const Head& values) {
  Int at = array.type().rank() == 4
               ? place_in(array.shape(), {batch, head, position, 0})
               : place_in(array.shape(), {batch, position, head * std::ssize(values)});
  for (const double value : values) array.set_real(at++, value);
}

void store_heads(Array& array, const HeadAt& heads, const Extent& extent) {
  for (Int batch = 0; batch < extent.batches; ++batch) {
    for (Int head = 0; head < extent.heads; ++head) {
      for (Int at = 0; at < extent.positions; ++at)
        store_head(array, batch, head, at, heads(batch, head, at));
    }
  }
}

HeadAt after(const Array* past, Int earlier, const HeadAt& added) {
  return [=](Int batch, Int head, Int position) {
    return position < earlier ? heads_in(*past, past->shape()[3])(batch, head, position)
                              : added(batch, head, position - earlier);
  };
}

void attend(const Formula& formula, const HeadSink& result) {
  const Sizes& sizes = formula.sizes;
  const Int group = sizes.heads / sizes.kv_heads;
  for (Int batch = 0; batch < sizes.batches; ++batch) {
    for (Int kv_head = 0; kv_head < sizes.kv_heads; ++kv_head) {
      Memory memory;
      for (Int key = 0; key < sizes.keys; ++key) {
        memory.keys.push_back(formula.k(batch, kv_head, key));
        memory.values.push_back(formula.v(batch, kv_head, key));
      }
      const Int cost = sizes.keys * (sizes.features + sizes.value_features);
      parallel_for(group * sizes.queries, cost + 1, [&](Int begin, Int end) {
        for (Int i = begin; i < end; ++i) {
          const Pair pair{.batch = batch, .head = kv_head * group + i % group, .query = i / group};
          result(batch, pair.head, pair.query, attend_one(formula, memory, pair));
        }
      });
    }
  }
}

void attend(const Formula& formula, Array& y) {
  attend(formula, [&y](Int batch, Int head, Int query, const Head& values) {
    store_head(y, batch, head, query, values);
  });
}

void Magnitudes::include(const Array* past_keys, const Array* past_values) {
  if (past_keys == nullptr) return;
  k = std::max(k, root_mean_square(*past_keys));
  v = std::max(v, largest_finite(*past_values));
}

double largest_bias(const Array* bias) {
  double largest = 0;
  for (Int i = 0; bias != nullptr && i < bias->size(); ++i) {
    if (std::fabs(bias->real(i)) < kDrowning) largest = std::max(largest, std::fabs(bias->real(i)));
  }
  return largest;
}

// A score's error is a relative error of its weight, and the result is a weighted mean of V.
// Tensor cores take the weights as float16.
Tolerance rounding(const Call& call, const Sizes& sizes, double scale,
                   const Magnitudes& magnitudes) {
  const auto features = static_cast<double>(sizes.features);
  const double product = std::fabs(scale) * magnitudes.q * magnitudes.k;
  double error = 0x1p-22 * (8 + product * features + magnitudes.bias / 4 +
                            std::sqrt(static_cast<double>(sizes.keys)));
  if (call.outputs[0].dtype == DType::float16) {
    error += 0x1p-11 * (1 + (magnitudes.prepared ? 4 * product * std::sqrt(features) : 0));
  }
  // Scores, where they are an output, do not shrink with V.
  return {.absolute =
              error * (call.outputs.size() > 3 ? std::max(magnitudes.v, 1.0) : magnitudes.v)};
}

}  // namespace wgk::attention
