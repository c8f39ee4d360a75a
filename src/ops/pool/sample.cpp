#include <cmath>
#include <string>

#include "core/magnitudes.h"
#include "core/rng.h"
#include "ops/pool/pool.h"

namespace wgk::pool {

Tolerance rounding(const Call& call, Arrays inputs) {
  const Pool pool = describe(call);
  if (pool.method == Method::greatest) return {};
  const double sum = 0x1p-22 * std::sqrt(double(pool.taps()));
  if (pool.method == Method::average) {
    return {.absolute = 0x1p-23 * largest_finite(*inputs[0]), .relative = sum};
  }
  // A power below 2^-126 may count as zero, and WGSL's `pow` goes through a logarithm.
  return {.absolute = std::pow(0x1p-126 * double(pool.taps()), 1 / double(pool.power)),
          .relative = pool.power > 2 ? sum + 0x1p-17 : sum};
}

Distribution distribution(const Call& /*call*/, std::size_t /*input*/) {
  return {.kind = Distribution::Kind::numbers, .size = 4};
}

Sample sample(const Op& op, Rng& rng) {
  const bool channels_last = op.attribute("op") != nullptr;
  const DType dtype = rng.pick(op.dtypes);
  std::string name(op.name);
  if (channels_last) {
    name = rng.one_in(5) ? "Global" : "";
    name += size_of(dtype) == 1 ? "MaxPool"
                                : rng.pick<std::string>({"MaxPool", "AveragePool", "LpPool"});
  }
  WindowSample window = sample_window(rng, rng.one_in(2) ? rng.between(1, 3) : 2, 600);
  Sample call;
  if (!name.starts_with("Global")) {
    call.attributes = window.attributes;
    call.attributes["kernel_shape"] = window.kernel;
    call.attributes["ceil_mode"] = Int{rng.one_in(3)};
  }
  if (name.ends_with("LpPool")) call.attributes["p"] = rng.pick<Int>({2, 2, 1, 3});
  if (name == "AveragePool") call.attributes["count_include_pad"] = rng.between(0, 1);
  if (op.outputs.size() > 1 && rng.one_in(3)) {
    call.attributes.emplace(kOutputCount, Int{2});
    call.attributes["storage_order"] = rng.between(0, 1);
  }
  if (channels_last) call.attributes["op"] = name;
  Shape& shape = window.input;
  shape.insert(channels_last ? shape.end() : shape.begin(), std::max<Int>(rng.size(12), 1));
  shape.insert(shape.begin(), rng.one_in(30) ? 0 : rng.between(1, 2));
  call.inputs = {{dtype, shape}};
  return call;
}

}  // namespace wgk::pool
