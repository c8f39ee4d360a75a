#include <algorithm>
#include <cmath>

#include "core/planner.h"
#include "core/text.h"
#include "ops/fourier/fourier.h"
#include "ops/named_inputs.h"

namespace wgk::fourier {
namespace {

/// Bluestein's transform is up to four times as long, and its angles are counted in 32 bits.
constexpr Int kLongest = Int{1} << 26;

Int checked_length(std::string_view name, Int length) {
  if (length < 1) refuse("{} is {}; expected 1 or more", name, length);
  if (length > kLongest) {
    fail(ErrorKind::unsupported, "{} is {}; the limit is {}", name, length, kLongest);
  }
  return length;
}

Transform describe_dft(const Call& call, const Shape& shape) {
  const bool old = call.has(kOpset) && call.integer(kOpset) < 20;
  const Int given = call.has("axis") ? call.integer("axis") : old ? 1 : -2;
  const std::size_t axis = normalize_axis(given, shape);
  if (axis + 1 == shape.size()) {
    refuse("axis is {}, which holds the real and imaginary parts; expected an earlier one", given);
  }
  const AroundAxis around = around_axis({shape.begin(), shape.end() - 1}, axis);
  Transform dft{.outer = around.outer,
                .inner = around.inner,
                .signal = around.size,
                .components = shape.back(),
                .inverse = call.flag("inverse"),
                .hermitian = call.flag("inverse") && call.flag("onesided"),
                .result_shape = shape};
  const Int usual = dft.hermitian ? 2 * (dft.signal - 1) : dft.signal;
  dft.length =
      checked_length("dft_length", call.has("dft_length") ? call.integer("dft_length") : usual);
  dft.taken = std::min(dft.signal, dft.hermitian ? dft.length / 2 + 1 : dft.length);
  dft.kept = call.flag("onesided") && !dft.inverse ? dft.length / 2 + 1 : dft.length;
  dft.result_shape[axis] = dft.kept;
  dft.result_shape.back() = dft.hermitian ? 1 : 2;
  return dft;
}

Transform describe_stft(const Call& call, const Shape& shape) {
  if (shape.size() > 3) refuse("signal is {}; expected [batch, length, 1 or 2]", shape);
  const TensorType* window = type_named(call, "window");
  Transform stft{.step = call.integer("frame_step"),
                 .signal = shape[1],
                 .components = shape.size() == 3 ? shape[2] : 1};
  const Int usual = window != nullptr ? window->size() : stft.signal;
  stft.taken = stft.length = checked_length(
      "frame_length", call.has("frame_length") ? call.integer("frame_length") : usual);
  expect_type(call, "window", {call.inputs[0].dtype, {stft.length}});
  if (stft.step < 1) refuse("frame_step is {}; expected 1 or more", stft.step);
  if (stft.length > stft.signal) {
    refuse("a frame has {} values; expected at most the signal's {}", stft.length, stft.signal);
  }
  stft.step = std::min(stft.step, stft.signal);
  stft.frames = (stft.signal - stft.length) / stft.step + 1;
  stft.outer = shape[0] * stft.frames;
  stft.kept = call.flag("onesided") ? stft.length / 2 + 1 : stft.length;
  stft.result_shape = {shape[0], stft.frames, stft.kept, 2};
  return stft;
}

Op transform_op(std::string_view name, std::vector<InputSpec> inputs,
                std::vector<AttributeSpec> attributes, decltype(Op::sample) sample) {
  return {.name = name,
          .family = "fourier",
          .inputs = std::move(inputs),
          .outputs = {"output"},
          .attributes = std::move(attributes),
          .dtypes = {DType::float32, DType::float16},
          .infer = [](const Call& call) -> std::vector<TensorType> {
            return {{call.inputs[0].dtype, describe(call).result_shape}};
          },
          .reference = ForTools<Reference>(reference),
          .rounding = rounding,
          .sample = sample,
          .distribution =
              [](const Call&, std::size_t) {
                return Distribution{.kind = Distribution::Kind::numbers, .finite = true};
              },
          .variants = {{.name = "stockham",
                        .summary = "passes of up to 1,024 points in workgroup memory",
                        .plan = plan}}};
}

}  // namespace

Transform describe(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  const std::string_view name = input_name(call, 0);
  if (shape.size() < 2) refuse("{} is {}; expected 2 axes or more", name, shape);
  Transform found = call.op->name == "DFT" ? describe_dft(call, shape) : describe_stft(call, shape);
  if (found.components != 1 && found.components != 2) {
    refuse("{} is {}; expected a last size of 1 for real values or 2 for complex ones", name,
           shape);
  }
  if (call.flag("onesided") && (found.components == 2) != found.inverse) {
    refuse("{} is {}; with onesided, expected {} values", name, shape,
           found.inverse ? "complex" : "real");
  }
  return found;
}

std::vector<Op> ops() {
  using enum AttributeKind;
  constexpr InputKind kKnown = InputKind::attribute;
  std::vector<Op> all = table_ops();
  all.push_back(transform_op(
      "DFT", {{"input"}, {"dft_length", kKnown}, {"axis", kKnown}},
      {{"dft_length"}, {"axis"}, {"inverse", flag, Int{0}}, {"onesided", flag, Int{0}}, {kOpset}},
      sample_dft));
  all.push_back(transform_op(
      "STFT",
      {{"signal"},
       {"frame_step", kKnown},
       {"window", InputKind::optional},
       {"frame_length", kKnown}},
      {{.name = "frame_step", .required = true}, {"frame_length"}, {"onesided", flag, Int{1}}},
      sample_stft));
  return all;
}

}  // namespace wgk::fourier
