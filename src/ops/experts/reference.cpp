#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/magnitudes.h"
#include "core/parallel.h"
#include "ops/elementwise/fusion.h"
#include "ops/experts/experts.h"
#include "ops/quantized/decoding.h"
#include "ops/quantized/quantized.h"

namespace wgk::experts {
namespace {

using Row = std::vector<double>;
using Rows = std::vector<Row>;

Row row_of(const Array& array, Int row, Int width) {
  Row values;
  for (Int i = 0; i < width; ++i) values.push_back(array.real(row * width + i));
  return values;
}

Row weights_of(const Layer& layer, Arrays inputs, Int expert, Int n) {
  const Int row = expert * layer.n + n;
  if (!layer.scales) return row_of(*inputs[layer.weights], row, layer.k);
  const Int size = layer.block_size == 0 ? layer.k : layer.block_size;
  const Int bytes = layer.zero_points_shape().back();
  Row weights;
  for (Int block = 0; block * size < layer.k; ++block) {
    double zero = std::ldexp(0.5, static_cast<int>(layer.bits));
    if (layer.zero_points) {
      const Array& points = *inputs[*layer.zero_points];
      zero = layer.block_size == 0 ? quantized::code_at(points, expert * bytes, n, layer.bits)
                                   : quantized::code_at(points, row * bytes, block, layer.bits);
    }
    const double scale = inputs[*layer.scales]->real(row * (layer.k / size) + block);
    for (Int i = block * size; i < (block + 1) * size; ++i) {
      const double code =
          quantized::code_at(*inputs[layer.weights], 0, row * layer.k + i, layer.bits);
      weights.push_back((code - zero) * scale);
    }
  }
  return weights;
}

Rows applied(const Layer& layer, Arrays inputs, Int expert, const Rows& x) {
  Rows y(x.size(), Row(static_cast<std::size_t>(layer.n)));
  parallel_for(
      x.empty() ? 0 : layer.n, (std::ssize(x) + 10) * layer.k + 1, [&](Int begin, Int end) {
        for (Int n = begin; n < end; ++n) {
          const Row weights = weights_of(layer, inputs, expert, n);
          const double bias = layer.bias ? inputs[*layer.bias]->real(expert * layer.n + n) : 0;
          for (std::size_t i = 0; i < x.size(); ++i) {
            y[i][static_cast<std::size_t>(n)] =
                std::inner_product(weights.begin(), weights.end(), x[i].begin(), bias);
          }
        }
      });
  return y;
}

double activated(const Call& call, Activation activation, double x, double linear) {
  using enum Activation;
  const double positive = x < 0 ? 0 : x;
  if (activation == relu) return positive * linear;
  if (activation == relu2) return positive * positive * linear;
  if (activation == identity) return x * linear;
  if (activation != swiglu)
    return elementwise::activate(activation == silu ? "Silu" : "GeluTanh", x) * linear;
  const double limit = call.has("swiglu_limit") ? call.real("swiglu_limit") : HUGE_VAL;
  const auto swish = [&](double gate) {
    return gate / (1 + std::exp(-call.real("activation_alpha") * gate));
  };
  const double gate = call.flag("swiglu_limit_after_activation") ? std::min(swish(x), limit)
                                                                 : swish(std::min(x, limit));
  return gate * (std::clamp(linear, -limit, limit) + call.real("activation_beta"));
}

Rows expert_results(const Call& call, const Mixture& p, Arrays inputs, Int expert, const Rows& x) {
  Rows hidden = applied(p.fc1, inputs, expert, x);
  const Rows third = p.fc3 ? applied(*p.fc3, inputs, expert, x) : Rows{};
  const auto width = static_cast<std::size_t>(p.fc2.k);
  for (std::size_t i = 0; i < x.size(); ++i) {
    Row& row = hidden[i];
    for (std::size_t j = 0; j < width; ++j) {
      double linear = 1;
      if (p.gate == Gate::fc3) linear = third[i][j];
      if (p.gate == Gate::interleaved) linear = row[2 * j + 1];
      if (p.gate == Gate::concatenated) linear = row[width + j];
      row[j] = activated(call, p.activation, row[p.gate == Gate::interleaved ? 2 * j : j], linear);
    }
  }
  return applied(p.fc2, inputs, expert, hidden);
}

struct Route {
  Int token = 0;
  double weight = 0;
};

/// For each expert, the tokens that choose it.
std::vector<std::vector<Route>> routes_of(const Mixture& p, Arrays inputs) {
  std::vector<std::vector<Route>> routes(static_cast<std::size_t>(p.fc1.experts));
  for (Int token = 0; token < p.tokens; ++token) {
    Row weights = row_of(*inputs[1], token, p.fc1.experts);
    std::vector<std::pair<double, std::size_t>> order;
    for (const double logit : weights) {
      order.emplace_back(std::isnan(logit) ? std::copysign(HUGE_VAL, logit) : logit, order.size());
    }
    std::ranges::sort(order, std::greater{});
    order.resize(static_cast<std::size_t>(p.chosen));
    for (double& weight : weights) weight = std::exp(weight - order[0].first);
    double total = std::reduce(weights.begin(), weights.end());
    if (p.router_weights) {
      weights = row_of(*inputs[*p.router_weights], token, p.fc1.experts);
      total = 1;
    }
    if (p.normalizes && !std::isnan(total)) {
      total = 0;
      for (const auto& [logit, expert] : order) total += weights[expert];
    }
    for (const auto& [logit, expert] : order) {
      routes[expert].push_back(
          {.token = token, .weight = total == 0 ? 0 : weights[expert] / total});
    }
  }
  return routes;
}

double typical_weight(const Layer& layer, Arrays inputs) {
  if (!layer.scales) return root_mean_square(*inputs[layer.weights]);
  return std::ldexp(root_mean_square(*inputs[*layer.scales]), static_cast<int>(layer.bits) - 1);
}

}  // namespace

void mixture_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Mixture p = describe(call);
  Array sums({DType::float64, outputs[0].shape()});
  Int expert = 0;
  for (const std::vector<Route>& routes : routes_of(p, inputs)) {
    Rows x;
    for (const Route& route : routes) x.push_back(row_of(*inputs[0], route.token, p.fc1.k));
    const Rows results = expert_results(call, p, inputs, expert++, x);
    for (std::size_t i = 0; i < routes.size(); ++i) {
      for (Int at = routes[i].token * p.fc2.n; const double value : results[i]) {
        sums.set_real(at, sums.real(at) + routes[i].weight * value);
        ++at;
      }
    }
  }
  for (Int i = 0; i < sums.size(); ++i) outputs[0].set_real(i, sums.real(i));
}

void layer_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Layer layer = describe_layer(call);
  const Shape& y = outputs[0].shape();
  for (Int product = 0, at = 0; product < inputs[1]->size(); ++product) {
    Rows x;
    for (Int row = 0; row < y[2]; ++row)
      x.push_back(row_of(*inputs[0], product / y[1] * y[2] + row, layer.k));
    for (const Row& row :
         applied(layer, inputs, std::min(inputs[1]->integer(product), layer.experts - 1), x)) {
      for (const double value : row) outputs[0].set_real(at++, value);
    }
  }
}

// Each layer errs by a share of its usual result, and passes on the share of the layers before it.
Tolerance mixture_rounding(const Call& call, Arrays inputs) {
  const Mixture p = describe(call);
  const auto usual = [&](const Layer& layer, double x) {
    return x * typical_weight(layer, inputs) * std::sqrt(static_cast<double>(layer.k + 8)) +
           (layer.bias ? largest_finite(*inputs[*layer.bias]) : 0);
  };
  const auto share = [&](const Layer& layer) {
    return quantized::sum_rounding(layer.k, 1 / std::sqrt(static_cast<double>(layer.k + 64)),
                                   inputs[0]->dtype())
        .absolute;
  };
  const double x = root_mean_square(*inputs[0]);
  double hidden = usual(p.fc1, x);
  if (p.activation == Activation::relu2) hidden *= hidden;
  if (p.gate != Gate::none)
    hidden *= usual(p.fc3.value_or(p.fc1), x) + std::fabs(call.real("activation_beta"));
  const double weights =
      p.router_weights && !p.normalizes
          ? static_cast<double>(p.chosen) * largest_finite(*inputs[*p.router_weights])
          : 1;
  return {.absolute = (2 * share(p.fc1) + share(p.fc2)) * usual(p.fc2, hidden) * weights};
}

Tolerance layer_rounding(const Call& call, Arrays inputs) {
  const Layer layer = describe_layer(call);
  return quantized::sum_rounding(
      layer.k, root_mean_square(*inputs[0]) * typical_weight(layer, inputs), inputs[0]->dtype());
}

}  // namespace wgk::experts
