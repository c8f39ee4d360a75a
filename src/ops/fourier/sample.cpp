#include <algorithm>
#include <cmath>

#include "core/dtype.h"
#include "core/magnitudes.h"
#include "core/rng.h"
#include "ops/fourier/fourier.h"

namespace wgk::fourier {
namespace {

Int sample_length(Rng& rng) { return std::max<Int>(rng.size(rng.one_in(6) ? 2500 : 80), 1); }

std::string sample_float(Rng& rng) { return rng.one_in(3) ? "float16" : "float32"; }

}  // namespace

Sample sample_dft(const Op& op, Rng& rng) {
  const Int inverse = rng.between(0, 1);
  const Int onesided = Int{rng.one_in(3)};
  Shape shape = rng.shape(rng.between(0, 2), 12);
  const Int axis = rng.between(0, std::ssize(shape));
  shape.insert(shape.begin() + axis, sample_length(rng) + inverse * onesided);
  shape.push_back(onesided == 1 ? 1 + inverse : rng.between(1, 2));
  Sample call{.attributes = {{"inverse", inverse},
                             {"onesided", onesided},
                             {"axis", rng.spelling_of(axis, std::ssize(shape))}},
              .inputs = {{rng.pick(op.dtypes), shape}}};
  if (rng.one_in(3)) call.attributes["dft_length"] = sample_length(rng);
  return call;
}

Sample sample_stft(const Op& op, Rng& rng) {
  const Int length = sample_length(rng);
  const Int step = 1 + rng.size(40);
  const Int components = rng.between(1, 2);
  const DType dtype = rng.pick(op.dtypes);
  Sample call{
      .attributes = {{"frame_step", step}, {"onesided", Int{components == 1 && !rng.one_in(3)}}},
      .inputs = {{dtype, {rng.between(1, 3), length + rng.size(5 * step), components}}}};
  const Int given = rng.between(0, 2);
  if (given < 2) call.attributes["frame_length"] = length;
  if (given > 0) {
    call.inputs.push_back({dtype, {length}});
    call.left_out = {1};
  }
  return call;
}

Sample sample_window(const Op& /*op*/, Rng& rng) {
  return {.attributes = {{"size", 2 + rng.size(600)},
                         {"periodic", rng.between(0, 1)},
                         {"output_datatype", sample_float(rng)}}};
}

Sample sample_mel(const Op& /*op*/, Rng& rng) {
  return {.attributes = {{"num_mel_bins", rng.between(1, 40)},
                         {"dft_length", rng.between(8, 512)},
                         {"sample_rate", rng.pick<Int>({16000, 22050})},
                         {"lower_edge_hertz", static_cast<double>(rng.between(0, 300))},
                         {"upper_edge_hertz", static_cast<double>(rng.between(3000, 7900))},
                         {"output_datatype", sample_float(rng)}}};
}

// An error is in proportion to the usual size of a result, or to a peak's, which one can leak.
Tolerance rounding(const Call& call, Arrays inputs) {
  const Transform dft = describe(call);
  const auto length = static_cast<double>(dft.length);
  const double window = inputs.size() > 1 ? largest_finite(*inputs[1]) : 1;
  const double usual = std::pow(length, dft.inverse ? -0.5 : 0.5) * largest_finite(*inputs[0]);
  return {.absolute = 0x1p-21 * (std::log2(length) + 2 + std::sqrt(length) / 4) * usual * window};
}

}  // namespace wgk::fourier
