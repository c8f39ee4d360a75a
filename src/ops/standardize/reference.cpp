#include <algorithm>
#include <cmath>

#include "core/magnitudes.h"
#include "core/parallel.h"
#include "ops/elementwise/fusion.h"
#include "ops/standardize/standardize.h"

namespace wgk::standardize {
namespace {

/// The elements that share a mean and a variance.
struct Group {
  struct Element {
    Int index;
    Int channel;
    /// With the skip and its bias.
    double value;
  };
  std::vector<Element> elements;
  double mean = 0;
  double variance = 0;
  double inverse_deviation = 0;
};

std::vector<Group::Element> elements_of(const Standardization& s, Arrays inputs, Int group) {
  const Shape& shape = inputs[0]->shape();
  Shape sizes;
  Shape strides;
  for (const Int axis : s.order) {
    sizes.push_back(shape[std::size_t(axis)]);
    strides.push_back(strides_of(shape)[std::size_t(axis)]);
  }
  const Int batch = group / s.groups();
  const Int run = s.group * s.inner;
  std::vector<Group::Element> elements;
  for (Int i = 0; i < s.rows * run; ++i) {
    const Int channel = group % s.groups() * s.group + i % run / s.inner;
    Int index = ((batch * s.rows + i / run) * s.channels + channel) * s.inner + i % s.inner;
    if (!s.order.empty()) index = offset_at(index, sizes, strides);
    double value = inputs[0]->real(index);
    if (!s.skip.empty()) {
      value += inputs[3]->real(s.skip == shape ? index : batch * s.channels + channel);
      if (inputs.size() > 4) value += inputs[4]->real(channel);
    }
    elements.push_back({index, channel, value});
  }
  return elements;
}

Group group_of(const Standardization& s, double epsilon, Arrays inputs, Int number) {
  Group group{.elements = elements_of(s, inputs, number)};
  const auto size = double(group.elements.size());
  for (const Group::Element& each : group.elements) group.mean += each.value;
  group.mean /= size;
  for (const Group::Element& each : group.elements) {
    group.variance += (each.value - group.mean) * (each.value - group.mean) / size;
  }
  if (s.given) {
    group.mean = inputs[3]->real(number);
    group.variance = inputs[4]->real(number);
  }
  group.inverse_deviation =
      1 / (s.affine ? std::sqrt(group.variance + epsilon) : std::sqrt(group.variance) + epsilon);
  return group;
}

}  // namespace

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Standardization s = describe(call);
  if (outputs[0].size() == 0) return;
  parallel_for(s.batch * s.groups(), 50 * s.rows * s.group * s.inner, [&](Int begin, Int end) {
    for (Int number = begin; number < end; ++number) {
      const Group group = group_of(s, call.real("epsilon"), inputs, number);
      for (const auto& [index, channel, value] : group.elements) {
        double y = (value - group.mean) * group.inverse_deviation;
        const Int which = s.scales_groups ? channel / s.group : channel;
        if (s.affine) y = y * inputs[1]->real(which) + inputs[2]->real(which);
        outputs[0].set_real(index, elementwise::activate(s.activation, y));
        if (!s.skip.empty() && outputs.size() > 1) outputs[1].set_real(index, value);
      }
      for (std::size_t i = 1; s.skip.empty() && i < outputs.size(); ++i) {
        const double momentum = call.real("momentum");
        const double current = i == 1 ? group.mean : group.variance;
        outputs[i].set_real(number,
                            inputs[2 + i]->real(number) * momentum + current * (1 - momentum));
      }
    }
  });
}

Tolerance rounding(const Call& call, Arrays inputs) {
  const Standardization s = describe(call);
  if (inputs[0]->size() == 0) return {};
  double largest = largest_finite(*inputs[0]);
  for (std::size_t i = 3; i < inputs.size(); ++i) largest += largest_finite(*inputs[i]);
  // A mean, and a sum with the skip, are rounded at the size of the values.
  double worst = 0;
  double conditioning = 0;
  for (Int number = 0; number < s.batch * s.groups(); ++number) {
    const Group group = group_of(s, call.real("epsilon"), inputs, number);
    if (!std::isfinite(group.inverse_deviation)) continue;
    if (!s.given && group.variance > 0) {
      conditioning = std::max(conditioning, largest * group.inverse_deviation / 2);
    }
    for (const Group::Element& each : group.elements) {
      const double size = std::fabs(each.value - group.mean) * group.inverse_deviation;
      if (std::isfinite(size)) worst = std::max(worst, size);
    }
  }
  const double sum =
      0x1p-21 + (s.given ? 0 : 0x1p-27 * std::sqrt(double(s.rows * s.group * s.inner)));
  const bool narrow_sum = !s.skip.empty() && inputs[0]->dtype() == DType::float16;
  double absolute = sum * (worst + conditioning) + (narrow_sum ? 0x1p-9 * conditioning : 0);
  if (s.affine) absolute *= largest_finite(*inputs[1]);
  if (call.outputs.size() > 1) absolute = std::max(absolute, sum * largest);
  return elementwise::after_activation(s.activation, {.absolute = absolute});
}

}  // namespace wgk::standardize
