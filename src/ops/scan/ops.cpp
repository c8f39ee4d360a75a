#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/dtype.h"
#include "core/magnitudes.h"
#include "core/parallel.h"
#include "core/rng.h"
#include "ops/scan/scan.h"

namespace wgk::scan {
namespace {

std::vector<TensorType> infer(const Call& call) {
  scanned_axis(call);
  return {call.inputs[0]};
}

double log_add_exp(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return a + b;
  const double greater = std::max(a, b);
  return std::isinf(greater) ? greater : greater + std::log1p(std::exp(-std::fabs(a - b)));
}

/// Both a real and a wrapping integer total. The dtype decides which one counts.
struct Total {
  double real;
  std::uint64_t integer;
};

Total identity_of(Formula formula) {
  if (formula == Formula::log_sum_exp) return {-std::numeric_limits<double>::infinity(), 0};
  return formula == Formula::product ? Total{1, 1} : Total{0, 0};
}

Total advanced(Formula formula, Total total, const Array& x, Int at) {
  const auto bits = static_cast<std::uint64_t>(x.integer(at));
  if (formula == Formula::log_sum_exp) return {log_add_exp(total.real, x.real(at)), 0};
  if (formula == Formula::product) return {total.real * x.real(at), total.integer * bits};
  return {total.real + x.real(at), total.integer + bits};
}

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const AroundAxis axis = scanned_axis(call);
  const Formula formula = formula_of(call);
  const bool reverse = is_set(call, "reverse");
  const bool exclusive = is_set(call, "exclusive");
  Array& y = outputs[0];
  parallel_for(axis.outer * axis.inner, 20 * axis.size, [&](Int begin, Int end) {
    for (Int line = begin; line < end; ++line) {
      Total total = identity_of(formula);
      for (Int step = 0; step < axis.size; ++step) {
        const Int position = reverse ? axis.size - 1 - step : step;
        const Int at = (line / axis.inner * axis.size + position) * axis.inner + line % axis.inner;
        const Total before = std::exchange(total, advanced(formula, total, *inputs[0], at));
        const Total& result = exclusive ? before : total;
        if (is_float(y.dtype())) {
          y.set_real(at, result.real);
        } else {
          y.set_integer(at, static_cast<Int>(result.integer));
        }
      }
    }
  });
}

// As for the reduction of the whole axis.
Tolerance rounding(const Call& call, Arrays inputs) {
  const auto terms = static_cast<double>(scanned_axis(call).size);
  const double relative = 0x1p-22 * std::sqrt(terms);
  if (formula_of(call) == Formula::log_sum_exp) return {.absolute = relative + 0x1p-20};
  if (formula_of(call) == Formula::product) return {.relative = relative};
  return {.absolute = 0x1p-23 * largest_finite(*inputs[0]) * terms, .relative = relative};
}

Distribution distribution(const Call& call, std::size_t /*input*/) {
  using enum Distribution::Kind;
  if (formula_of(call) == Formula::product) return {factors, scanned_axis(call).size};
  // Large enough for exp to overflow.
  if (formula_of(call) == Formula::log_sum_exp) return {numbers, 100};
  return {is_float(call.inputs[0].dtype) ? numbers : bits};
}

Sample sample(const Op& op, Rng& rng) {
  const Int rank = rng.one_in(6) ? rng.between(1, kMaxRank) : rng.between(1, 3);
  Sample call;
  call.inputs = {{rng.pick(op.dtypes), rng.shape(rank, rng.one_in(5) ? 100'000 : 6000)}};
  for (const AttributeSpec& spec : op.attributes) {
    call.attributes.emplace(spec.name, spec.name == "axis"
                                           ? rng.spelling_of(rng.between(0, rank - 1), rank)
                                           : rng.between(0, 1));
  }
  return call;
}

}  // namespace

Formula formula_of(const Call& call) {
  if (call.op->name == "CumSum") return Formula::sum;
  return call.op->name == "CumProd" ? Formula::product : Formula::log_sum_exp;
}

AroundAxis scanned_axis(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  return around_axis(shape, normalize_axis(call.integer("axis"), shape));
}

std::vector<Op> ops() {
  using enum DType;
  const Op sum{.name = "CumSum",
               .family = "scan",
               .inputs = {{.name = "x"}, {.name = "axis", .kind = InputKind::attribute}},
               .outputs = {"y"},
               .attributes = {{.name = "axis", .required = true},
                              {"exclusive", AttributeKind::flag, Int{0}},
                              {"reverse", AttributeKind::flag, Int{0}}},
               .dtypes = {float32, float16, int32, int64, uint32, uint64},
               .infer = infer,
               .reference = reference,
               .rounding = rounding,
               .sample = sample,
               .distribution = distribution,
               .variants = scan_variants()};
  Op product = sum;
  product.name = "CumProd";
  Op log_sum_exp = sum;
  log_sum_exp.name = "LogCumSumExp";
  log_sum_exp.inputs = {{.name = "X"}};
  log_sum_exp.outputs = {"Y"};
  log_sum_exp.attributes = {{.name = "axis", .fallback = Int{0}}};
  log_sum_exp.dtypes = {float32, float16};

  std::vector<Op> all = compaction_ops();
  all.insert(all.end(), {sum, product, log_sum_exp});
  return all;
}

}  // namespace wgk::scan
