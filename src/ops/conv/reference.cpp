#include <algorithm>
#include <vector>

#include "core/parallel.h"
#include "ops/conv/conv.h"

namespace wgk::conv {
namespace {

/// A tensor's strides by their meaning, wherever its channels are.
struct Layout {
  Int image = 0;
  Int channel = 0;
  Shape spatial;

  Layout(const Shape& shape, bool channels_last) : spatial(strides_of(shape)) {
    image = spatial[0];
    channel = channels_last ? spatial.back() : spatial[1];
    spatial.erase(channels_last ? spatial.end() - 1 : spatial.begin() + 1);
    spatial.erase(spatial.begin());
  }
};

/// Where a tap reads X and W, for their first channels.
struct Term {
  Int x = 0;
  Int w = 0;
};

class Definition {
 public:
  Definition(const Call& call, Arrays inputs)
      : p_(describe(call)),
        inputs_(inputs),
        x_(inputs[0]->shape(), p_.x_last),
        y_(call.outputs[0].shape, p_.y_last),
        w_(strides_of(inputs[1]->shape())),
        sizes_(each(p_.window, &WindowAxis::output)) {
    if (p_.packed) {
      w_input_ = w_.end()[-2];
      w_output_ = 1;
      w_group_ = w_input_ / p_.groups;
    } else {
      w_input_ = w_[p_.transposed ? 0 : 1];
      w_output_ = w_[p_.transposed ? 1 : 0];
      w_group_ = w_[0] * (p_.transposed ? p_.inputs : p_.outputs);
    }
  }

  [[nodiscard]] Int pixels() const { return p_.images * count(sizes_); }
  [[nodiscard]] Int channels() const { return p_.groups * p_.outputs; }
  [[nodiscard]] Int group_channels() const { return p_.outputs; }
  [[nodiscard]] Int channel_stride() const { return y_.channel; }

  /// Of its first channel.
  [[nodiscard]] Int index_of(Int pixel) const {
    const Int each = count(sizes_);
    return pixel / each * y_.image + offset_at(pixel % each, sizes_, y_.spatial);
  }

  [[nodiscard]] double at(Int index) const {
    const Int each = count(sizes_);
    const Int pixel = p_.y_last ? index / channels() : index / y_.image * each + index % each;
    const Int channel = index / y_.channel % channels();
    double total = 0;
    sum(
        terms_of(pixel), channel, {&total, 1}, [&](Int i) { return inputs_[0]->real(i); },
        [&](Int i) { return inputs_[1]->real(i); });
    return finished(total, channel, index);
  }

  /// Those of the pixel's taps that lie inside X.
  [[nodiscard]] std::vector<Term> terms_of(Int pixel) const {
    if (p_.inputs == 0) return {};
    std::vector<Term> terms{{.x = pixel / count(sizes_) * x_.image}};
    Int phase_stride = p_.outputs;
    for (std::size_t i = sizes_.size(); i-- > 0;) {
      std::vector<Term> longer;
      for (const Term& along : terms_along(i, pixel % sizes_[i], phase_stride)) {
        for (const Term& term : terms) longer.push_back({term.x + along.x, term.w + along.w});
      }
      terms = std::move(longer);
      pixel /= sizes_[i];
      if (p_.packed && p_.transposed) phase_stride *= p_.window[i].stride;
    }
    return terms;
  }

  /// The sums of neighbouring channels of one group. `x` and `w` give an element by its index.
  template <class X, class W>
  void sum(const std::vector<Term>& terms, Int channel, std::span<double> sums, X x, W w) const {
    const Int group = channel / p_.outputs;
    const Int first_x = group * p_.inputs * x_.channel;
    const Int first_w = group * w_group_ + channel % p_.outputs * w_output_;
    std::ranges::fill(sums, 0);
    for (const Term& term : terms) {
      for (Int c = 0; c < p_.inputs; ++c) {
        const double input = x(first_x + term.x + c * x_.channel);
        Int weight = first_w + term.w + c * w_input_;
        for (double& total : sums) {
          total += input * w(weight);
          weight += w_output_;
        }
      }
    }
  }

  [[nodiscard]] double finished(double total, Int channel, Int index) const {
    if (p_.bias) total += inputs_[*p_.bias]->real(channel);
    if (p_.residual) total += inputs_[*p_.residual]->real(index);
    return activate(p_.activation, total);
  }

 private:
  [[nodiscard]] std::vector<Term> terms_along(std::size_t i, Int output, Int phase_stride) const {
    const WindowAxis& axis = p_.window[i];
    const Int w_stride = w_[p_.packed ? i : i + 2];
    std::vector<Term> terms;
    const auto add = [&](Int input, Int w) {
      if (input >= 0 && input < axis.input) terms.push_back({input * x_.spatial[i], w});
    };
    const Int uncropped = output + axis.before;
    if (p_.packed && p_.transposed) {
      const Int taps = inputs_[1]->shape()[i];
      for (Int tap = 0; tap < taps; ++tap) {
        add(uncropped / axis.stride - tap * (axis.stride == 1 ? axis.dilation : 1),
            (taps - 1 - tap) * w_stride + uncropped % axis.stride * phase_stride);
      }
      return terms;
    }
    for (Int tap = 0; tap < axis.kernel; ++tap) {
      const Int reach = tap * axis.dilation;
      if (!p_.transposed) {
        add(output * axis.stride + reach - axis.before, tap * w_stride);
      } else if ((uncropped - reach) % axis.stride == 0) {
        add((uncropped - reach) / axis.stride, tap * w_stride);
      }
    }
    return terms;
  }

  Conv p_;
  Arrays inputs_;
  Layout x_;
  Layout y_;
  /// W's strides: of each axis, and between input channels, output channels and groups.
  Shape w_;
  Int w_input_ = 0;
  Int w_output_ = 0;
  Int w_group_ = 0;
  Shape sizes_;
};

std::vector<double> reals_of(const Array& array) {
  std::vector<double> values(static_cast<std::size_t>(array.size()));
  for (Int i = 0; double& value : values) value = array.real(i++);
  return values;
}

}  // namespace

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  if (call.yields_nothing()) return;
  const Definition y(call, inputs);
  const std::vector<double> x = reals_of(*inputs[0]);
  const std::vector<double> w = reals_of(*inputs[1]);
  const auto reader = [](std::span<const double> values) {
    return [values](Int i) { return values[static_cast<std::size_t>(i)]; };
  };
  parallel_for(y.pixels(), inputs[1]->size() + 1, [&](Int begin, Int end) {
    std::vector<double> sums(static_cast<std::size_t>(y.group_channels()));
    for (Int pixel = begin; pixel < end; ++pixel) {
      const std::vector<Term> terms = y.terms_of(pixel);
      Int index = y.index_of(pixel);
      for (Int channel = 0; channel < y.channels();) {
        y.sum(terms, channel, sums, reader(x), reader(w));
        for (const double total : sums) {
          outputs[0].set_real(index, y.finished(total, channel++, index));
          index += y.channel_stride();
        }
      }
    }
  });
}

double reference_at(const Call& call, Arrays inputs, Int index) {
  return Definition(call, inputs).at(index);
}

// Each weight goes to its place, and the rest stays zero.
void subpixel_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Subpixel p = describe_subpixel(call);
  const Shape strides = strides_of(p.result_shape);
  for (Int index = 0; index < inputs[0]->size(); ++index) {
    Int rest = index;
    Int at = 0;
    Int phase_stride = p.outputs;
    for (std::size_t i = p.window.size(); i-- > 0;) {
      const WindowAxis& axis = p.window[i];
      const Int reach = rest % axis.kernel * (axis.stride == 1 ? 1 : axis.dilation);
      at += (p.result_shape[i] - 1 - reach / axis.stride) * strides[i] +
            reach % axis.stride * phase_stride;
      rest /= axis.kernel;
      phase_stride *= axis.stride;
    }
    const Int input = rest / p.outputs;
    at += input % p.inputs * p.result_shape.back() + input / p.inputs * phase_stride;
    outputs[0].set_integer(at + rest % p.outputs, inputs[0]->integer(index));
  }
}

}  // namespace wgk::conv
