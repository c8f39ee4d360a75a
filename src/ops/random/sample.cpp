#include <cmath>

#include "core/dtype.h"
#include "core/rng.h"
#include "ops/random/random.h"

namespace wgk::random {
namespace {

TensorAttribute scalar(DType dtype, double value) {
  Array array({.dtype = dtype});
  array.set_real(0, value);
  return to_attribute(array);
}

}  // namespace

Sample sample(const Op& op, Rng& rng) {
  const auto quarters = [&](Int low, Int high) {
    return static_cast<double>(rng.between(low, high)) / 4;
  };
  const auto pick_dtype = [&](const std::vector<DType>& dtypes) {
    return std::string(name_of(rng.pick(dtypes)));
  };
  Sample call{.attributes = {{"seed", quarters(0, 999) * 4}}};
  call.inputs = {{rng.pick(op.dtypes), rng.shape(rng.between(0, 3), 3000)}};
  Attributes& attributes = call.attributes;
  if (op.name == "Dropout") {
    attributes["ratio"] = scalar(DType::float32, quarters(0, 3));
    attributes["training_mode"] = scalar(DType::boolean, rng.one_in(4) ? 0 : 1);
    attributes[std::string(kOutputCount)] = rng.between(1, 2);
  } else if (op.name == "Multinomial") {
    // Few draws and classes, since a draw within a rounding of a class's edge may go either way.
    call.inputs[0].shape = {rng.size(34), rng.between(1, 30)};
    attributes["sample_size"] = rng.between(1, 5);
    attributes["dtype"] = pick_dtype({DType::int32, DType::int64});
  } else if (op.name == "Bernoulli") {
    if (rng.one_in(2)) attributes["dtype"] = pick_dtype(all_dtypes());
  } else {
    const bool normal = op.attribute("mean") != nullptr;
    const double start = quarters(-12, 12);
    attributes[normal ? "mean" : "low"] = start;
    attributes[normal ? "scale" : "high"] = quarters(0, 20) + (normal ? 0 : start);
    attributes["dtype"] = pick_dtype({DType::float32, DType::float16});
  }
  if (op.attribute("shape") != nullptr) {
    attributes["shape"] = call.inputs[0].shape;
    call.inputs.clear();
  }
  return call;
}

Distribution distribution(const Call& call, std::size_t /*input*/) {
  const bool logits = call.op->name == "Multinomial";
  return {.kind = Distribution::Kind::numbers, .size = logits ? 3 : 1, .finite = logits};
}

Tolerance noise_rounding(const Call& call, Arrays /*inputs*/) {
  if (is_normal(call)) return {0x1p-18 * std::fabs(call.real("scale"))};
  return {0x1p-22 * (std::fabs(call.real("low")) + std::fabs(call.real("high")))};
}

}  // namespace wgk::random
