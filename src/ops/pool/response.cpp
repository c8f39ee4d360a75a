// LRN, the local response normalisation, whose window slides along the channels.

#include <algorithm>
#include <cmath>

#include "core/parallel.h"
#include "core/planner.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/pool/pool.h"
#include "shader/lib/remap.h"

namespace wgk::pool {
namespace {

std::vector<TensorType> infer_response(const Call& call) {
  const TensorType& x = call.inputs[0];
  if (x.rank() < 2) refuse("X has shape {}; expected a batch and channels", x.shape);
  const Int size = call.integer("size");
  if (size < 1 || size > kMaxElements) refuse("size is {}; expected 1 to {}", size, kMaxElements);
  return {x};
}

void response_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Array& x = *inputs[0];
  const AroundAxis channels = around_axis(x.shape(), 1);
  const Int size = call.integer("size");
  const double bias = call.real("bias");
  const double alpha = call.real("alpha");
  const double beta = call.real("beta");
  parallel_for(x.size(), 100, [&](Int begin, Int end) {
    for (Int i = begin; i < end; ++i) {
      const Int own = i / channels.inner % channels.size;
      const Int last = std::min(own + size / 2, channels.size - 1);
      double squares = 0;
      for (Int channel = std::max<Int>(own - (size - 1) / 2, 0); channel <= last; ++channel) {
        squares += std::pow(x.real(i + (channel - own) * channels.inner), 2);
      }
      outputs[0].set_real(i, x.real(i) * std::pow(bias + alpha / double(size) * squares, -beta));
    }
  });
}

Sample sample_response(const Op& op, Rng& rng) {
  return {
      .attributes = {{"size", rng.one_in(4) ? 2 * rng.between(1, 3) : 1 + 2 * rng.between(0, 3)},
                     {"alpha", rng.pick<double>({1e-4, 0.5})},
                     {"beta", rng.pick<double>({0.75, 0.5})},
                     {"bias", rng.pick<double>({1, 2})}},
      .inputs = {{rng.pick(op.dtypes), rng.shape(rng.one_in(4) ? rng.between(2, 5) : 4, 3000)}}};
}

void plan_response(Planner& planner) {
  const Call& call = planner.call();
  const Shape& shape = call.inputs[0].shape;
  const Int size = call.integer("size");
  const Int before = std::min((size - 1) / 2, shape[1]);
  const Int taps = before + 1 + std::min(size / 2, shape[1]);
  require_short_loops(planner, taps);
  dispatch_remap(planner, "pool/response.wgsl", planner.input(0), planner.output(),
                 remap_between(shape, shape, 1, 2))
      .uniform("before", before)
      .uniform("taps", taps)
      .uniform_real("bias", call.real("bias"))
      .uniform_real("weight", call.real("alpha") / double(size))
      .uniform_real("exponent", -call.real("beta"));
}

}  // namespace

Op response_op() {
  using enum AttributeKind;
  return {.name = "LRN",
          .family = "pool",
          .inputs = {{"X"}},
          .outputs = {"Y"},
          .attributes = {{.name = "size", .required = true},
                         {"alpha", real, double{1e-4F}},
                         {"beta", real, 0.75},
                         {"bias", real, 1.0}},
          .dtypes = {DType::float32, DType::float16},
          .infer = infer_response,
          .reference = ForTools<Reference>(response_reference),
          .rounding = [](const Call&, Arrays) { return Tolerance{.relative = 0x1p-15}; },
          .sample = sample_response,
          .distribution = distribution,
          .variants = {remap_variant("direct", "each thread sums the windows of four outputs",
                                     plan_response)}};
}

}  // namespace wgk::pool
