#include "ops/window.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/rng.h"
#include "core/text.h"

namespace wgk {
namespace {

/// A list of `length` values from `least` on. One that is absent or empty is all `least`.
Shape window_list(const Call& call, std::string_view name, std::size_t length, Int least) {
  Shape values = call.has(name) ? call.integers(name) : Shape{};
  if (values.empty()) values.assign(length, least);
  const auto fits = [&](Int value) { return value >= least && value <= kMaxElements; };
  if (values.size() != length || !std::ranges::all_of(values, fits)) {
    refuse("{} is {}; expected a list of {}, each from {} to {}", name, values, length, least,
           kMaxElements);
  }
  return values;
}

std::string_view auto_pad(const Call& call) {
  return call.has("auto_pad") ? call.string("auto_pad") : std::string_view();
}

bool pads_to_same(const Call& call) { return auto_pad(call).starts_with("SAME"); }

/// All but the output's sizes, and the padding that depends on them.
Window given_window(const Call& call, std::span<const Int> input, std::span<const Int> kernel) {
  const std::size_t rank = input.size();
  const Shape sizes(kernel.begin(), kernel.end());
  if (sizes.size() != rank ||
      std::ranges::any_of(sizes, [](Int size) { return size < 1 || size > kMaxElements; })) {
    refuse("the kernel is {}; expected a size from 1 to {} for each of {} spatial axes", sizes,
           kMaxElements, rank);
  }
  if (call.has("kernel_shape") && call.integers("kernel_shape") != sizes) {
    refuse("kernel_shape is {}; expected the weights' {}", call.integers("kernel_shape"), sizes);
  }
  const Shape strides = window_list(call, "strides", rank, 1);
  const Shape dilations = window_list(call, "dilations", rank, 1);
  const Shape pads = window_list(call, "pads", 2 * rank, 0);
  const std::string_view mode = auto_pad(call);
  if (!mode.empty() && mode != "NOTSET") {
    if (mode != "VALID" && mode != "SAME_UPPER" && mode != "SAME_LOWER") {
      refuse("auto_pad is \"{}\"; expected NOTSET, SAME_UPPER, SAME_LOWER or VALID", mode);
    }
    if (pads != Shape(2 * rank)) {
      refuse("pads is {} and auto_pad is {}; expected only one of the two", pads, mode);
    }
  }
  Window window;
  for (std::size_t i = 0; i < rank; ++i) {
    window.push_back({input[i], kernel[i], strides[i], dilations[i], pads[i], pads[rank + i]});
  }
  return window;
}

void share_padding(const Call& call, WindowAxis& axis, Int total) {
  total = std::max<Int>(total, 0);
  axis.before = auto_pad(call) == "SAME_UPPER" ? total / 2 : total - total / 2;
  axis.after = total - axis.before;
}

void check_span(Int span, std::size_t axis) {
  if (span > kMaxElements) {
    refuse("with its padding, spatial axis {} spans {}; expected at most {}", axis, span,
           kMaxElements);
  }
}

}  // namespace

Shape each(const Window& window, Int WindowAxis::* field) {
  Shape values;
  for (const WindowAxis& axis : window) values.push_back(axis.*field);
  return values;
}

std::vector<AttributeSpec> window_attributes(const std::vector<AttributeSpec>& others) {
  std::vector<AttributeSpec> specs;
  for (const std::string_view name : {"kernel_shape", "strides", "pads", "dilations"}) {
    specs.push_back({.name = name, .kind = AttributeKind::integers});
  }
  specs.push_back({.name = "auto_pad", .kind = AttributeKind::string, .fallback = "NOTSET"});
  specs.insert(specs.end(), others.begin(), others.end());
  return specs;
}

Window window_of(const Call& call, std::span<const Int> input, std::span<const Int> kernel) {
  Window window = given_window(call, input, kernel);
  const bool rounds_up = call.has("ceil_mode") && call.flag("ceil_mode");
  for (std::size_t i = 0; i < window.size(); ++i) {
    WindowAxis& axis = window[i];
    if (pads_to_same(call)) {
      axis.output = ceil_div(axis.input, axis.stride);
      share_padding(call, axis, (axis.output - 1) * axis.stride + axis.extent() - axis.input);
      check_span(std::max(axis.before + axis.input + axis.after, axis.extent()), i);
      continue;
    }
    const Int padded = axis.before + axis.input + axis.after;
    const Int reach = padded + (rounds_up ? axis.stride - 1 : 0);
    check_span(reach, i);
    if (reach < axis.extent()) {
      refuse("spatial axis {} has size {} with its padding; expected at least the window's {}", i,
             padded, axis.extent());
    }
    axis.output = (reach - axis.extent()) / axis.stride + 1;
    // Rounding up adds no window that would start in the padding at the end.
    if (rounds_up && (axis.output - 1) * axis.stride >= axis.before + axis.input) --axis.output;
  }
  return window;
}

Window transposed_window_of(const Call& call, std::span<const Int> input,
                            std::span<const Int> kernel) {
  Window window = given_window(call, input, kernel);
  const std::size_t rank = window.size();
  const Shape extra = window_list(call, "output_padding", rank, 0);
  // Some files give the batch and the channels too.
  const std::size_t listed = call.has("output_shape") ? call.integers("output_shape").size() : 0;
  const Shape sizes = window_list(call, "output_shape", listed == rank + 2 ? listed : rank, 0);
  for (std::size_t i = 0; i < rank; ++i) {
    WindowAxis& axis = window[i];
    const Int covered = (axis.input - 1) * axis.stride + axis.extent();
    check_span(std::max(covered, axis.extent()), i);
    if (listed > 0 || pads_to_same(call)) {
      axis.output = listed > 0 ? sizes[sizes.size() - rank + i] : axis.input * axis.stride;
      share_padding(call, axis, covered + extra[i] - axis.output);
    } else {
      axis.output = covered + extra[i] - axis.before - axis.after;
    }
    if (axis.output < 0) {
      refuse("pads take {} from spatial axis {}; expected at most its size, {}",
             axis.before + axis.after, i, covered + extra[i]);
    }
    check_span(axis.before + axis.output, i);
    axis.after = covered - axis.before - axis.output;
  }
  return window;
}

WindowSample sample_window(Rng& rng, Int rank, Int most) {
  const bool strided = rng.one_in(2);
  const bool dilated = rng.one_in(4);
  const auto mode =
      rng.pick<std::string>({"", "pads", "pads", "SAME_UPPER", "SAME_LOWER", "VALID"});
  const auto side = static_cast<Int>(std::pow(double(most), 1.0 / double(rank)));
  WindowSample sample;
  Shape strides;
  Shape dilations;
  Shape pads(static_cast<std::size_t>(2 * rank));
  for (std::size_t i = 0; i < std::size_t(rank); ++i) {
    WindowAxis axis{.kernel = rng.between(1, rank < 3 && rng.one_in(4) ? 7 : 3),
                    .stride = strided ? rng.between(1, 3) : 1,
                    .dilation = dilated ? rng.between(1, 3) : 1};
    if (mode == "pads") {
      pads[i] = axis.before = rng.between(0, axis.kernel - 1);
      pads[i + std::size_t(rank)] = axis.after = rng.between(0, axis.kernel - 1);
    }
    const Int least = mode.starts_with("SAME") ? 1 : axis.extent() - axis.before - axis.after;
    sample.input.push_back(std::max({rng.size(side), least, Int{1}}));
    sample.kernel.push_back(axis.kernel);
    strides.push_back(axis.stride);
    dilations.push_back(axis.dilation);
  }
  if (strided) sample.attributes["strides"] = strides;
  if (dilated) sample.attributes["dilations"] = dilations;
  if (mode == "pads") {
    sample.attributes["pads"] = pads;
  } else if (!mode.empty()) {
    sample.attributes["auto_pad"] = mode;
  }
  return sample;
}

WindowSample sample_padded_window(Rng& rng, Int rank, Int most) {
  WindowSample sample = sample_window(rng, rank, most);
  while (sample.attributes.contains("auto_pad")) sample = sample_window(rng, rank, most);
  return sample;
}

}  // namespace wgk
