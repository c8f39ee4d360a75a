// The windows and MelWeightMatrix. They read no tensor, so the host writes them, as it does a
// Constant.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/dtype.h"
#include "core/planner.h"
#include "core/text.h"
#include "ops/fourier/fourier.h"

namespace wgk::fourier {
namespace {

constexpr Int kLargestTable = Int{1} << 24;

std::vector<TensorType> table_of(const Call& call, const Shape& shape) {
  check_shape(shape);
  if (count(shape) > kLargestTable) {
    fail(ErrorKind::unsupported, "it would give {} elements; the limit is {}", count(shape),
         kLargestTable);
  }
  return {{parse_dtype(call.string("output_datatype")), shape}};
}

void write_window(const Call& call, Arrays /*inputs*/, std::span<Array> outputs) {
  double alpha = 0.5;
  double beta = 0.5;
  double gamma = 0;
  if (call.op->name == "BlackmanWindow") {
    alpha = 0.42;
    gamma = 0.08;
  } else if (call.op->name == "HammingWindow") {
    const double usual = call.has(kOpset) && call.integer(kOpset) >= 29 ? 0.54 : 25.0 / 46;
    alpha = call.has("alpha") ? call.real("alpha") : usual;
    beta = call.has("beta") ? call.real("beta") : 1 - usual;
  }
  const auto period = static_cast<double>(outputs[0].size() - (call.flag("periodic") ? 0 : 1));
  for (Int i = 0; i < outputs[0].size(); ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / period;
    outputs[0].set_real(i, alpha - beta * std::cos(angle) + gamma * std::cos(2 * angle));
  }
}

double hertz(const Call& call, std::string_view name) {
  const Array value = call.tensor(name);
  if (value.size() != 1) refuse("{} has shape {}; expected a single number", name, value.shape());
  return value.real(0);
}

/// The bin of a frequency, before it is rounded down.
double bin_at(const Call& call, double frequency) {
  return (static_cast<double>(call.integer("dft_length")) + 1) * frequency /
         static_cast<double>(call.integer("sample_rate"));
}

std::vector<TensorType> infer_mel(const Call& call) {
  for (const std::string_view name : {"dft_length", "sample_rate"}) {
    if (call.integer(name) < 1) refuse("{} is {}; expected 1 or more", name, call.integer(name));
  }
  const Int bins = call.integer("dft_length") / 2 + 1;
  const double lower = hertz(call, "lower_edge_hertz");
  const double upper = hertz(call, "upper_edge_hertz");
  const bool fit =
      0 <= lower && lower <= upper && bin_at(call, upper) < static_cast<double>(bins + 1);
  if (!fit) {
    refuse("the edges are {} and {} Hz; expected them in order, from 0 to half of sample_rate",
           lower, upper);
  }
  return table_of(call, {bins, call.integer("num_mel_bins")});
}

void write_mel(const Call& call, Arrays /*inputs*/, std::span<Array> outputs) {
  const Int bins = outputs[0].shape()[0];
  const Int filters = outputs[0].shape()[1];
  const double low = std::log1p(hertz(call, "lower_edge_hertz") / 700);
  const double high = std::log1p(hertz(call, "upper_edge_hertz") / 700);
  const auto corner = [&](Int i) {
    const double mel =
        low + (high - low) * static_cast<double>(i) / static_cast<double>(filters + 2);
    return static_cast<Int>(bin_at(call, 700 * std::expm1(mel)));
  };
  for (Int filter = 0; filter < filters; ++filter) {
    const Int left = corner(filter);
    const Int peak = corner(filter + 1);
    const Int right = corner(filter + 2);
    for (Int bin = left; bin <= std::min(right, bins - 1); ++bin) {
      const Int foot = bin < peak ? left : right;
      outputs[0].set_real(bin * filters + filter,
                          bin == peak ? 1
                                      : std::fabs(static_cast<double>(bin - foot) /
                                                  static_cast<double>(peak - foot)));
    }
  }
}

/// `sizes` are its inputs, all of which the host must know.
Op table_op(Op op, const std::vector<AttributeSpec>& sizes) {
  for (AttributeSpec spec : sizes) {
    spec.required = true;
    op.inputs.push_back({spec.name, InputKind::attribute});
    op.attributes.push_back(spec);
  }
  op.attributes.push_back({"output_datatype", AttributeKind::dtype, "float32"});
  op.family = "fourier";
  op.outputs = {"output"};
  op.dtypes = all_dtypes();
  op.origin = Origin::host;
  op.rounding = [](const Call&, Arrays) { return Tolerance{}; };
  op.variants = {{.name = "host",
                  .summary = "uploads what the host knows, with no dispatch",
                  .plan = [](Planner&) {}}};
  return op;
}

Op window_op(std::string_view name, std::vector<AttributeSpec> attributes = {}) {
  attributes.push_back({"periodic", AttributeKind::flag, Int{1}});
  return table_op({.name = name,
                   .attributes = std::move(attributes),
                   .infer = [](const Call& call) { return table_of(call, {call.integer("size")}); },
                   .reference = write_window,
                   .sample = sample_window},
                  {{"size"}});
}

}  // namespace

std::vector<Op> table_ops() {
  using enum AttributeKind;
  return {window_op("HannWindow"), window_op("BlackmanWindow"),
          window_op("HammingWindow", {{"alpha", real}, {"beta", real}, {kOpset}}),
          table_op({.name = "MelWeightMatrix",
                    .infer = infer_mel,
                    .reference = write_mel,
                    .sample = sample_mel},
                   {{"num_mel_bins"},
                    {"dft_length"},
                    {"sample_rate"},
                    {"lower_edge_hertz", tensor},
                    {"upper_edge_hertz", tensor}})};
}

}  // namespace wgk::fourier
