// Reads each call as the specifications word it, and not through its contract's strides.
// A quantized result depends on how the steps before it round, so those are float32 here.

#include <cmath>

#include "core/dtype.h"
#include "core/parallel.h"
#include "ops/elementwise/fusion.h"
#include "ops/integer/linear.h"
#include "ops/integer/product.h"
#include "ops/named_inputs.h"

namespace wgk::integer {
namespace {

Int quantized(double value, Int zero_point, DType dtype) {
  if (std::isnan(value)) return lowest(dtype);
  return static_cast<Int>(std::clamp(std::nearbyint(value) + double(zero_point),
                                     double(lowest(dtype)), double(highest(dtype))));
}

/// Calls `use(i, at)` for each element of x, with the place of its scale.
void for_each_scaled(const Call& call, const std::function<void(Int, Int)>& use) {
  const Shape& shape = call.inputs[0].shape;
  const bool shared = call.inputs[1].size() == 1;
  const AroundAxis x =
      shared ? AroundAxis{} : around_axis(shape, normalize_axis(call.integer("axis"), shape));
  const Int block = call.integer("block_size");
  const auto place = [&](Int i) {
    const Int along = i / x.inner % x.size;
    if (block == 0) return along;
    const Int blocks = (x.size - 1) / block + 1;
    return (i / x.inner / x.size * blocks + along / block) * x.inner + i % x.inner;
  };
  parallel_for(count(shape), 40, [&](Int begin, Int end) {
    for (Int i = begin; i < end; ++i) use(i, shared ? 0 : place(i));
  });
}

/// Where `position` lies in a tensor of `shape` that is broadcast to it.
Int offset_of(const Shape& position, const Shape& shape) {
  Int offset = 0;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    offset = offset * shape[i] + (shape[i] == 1 ? 0 : position[position.size() - shape.size() + i]);
  }
  return offset;
}

Shape position_of(Int index, Shape shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const Int size = shape[axis];
    shape[axis] = index % size;
    index /= size;
  }
  return shape;
}

/// A zero point, a scale or a bias, in a shape that broadcasts to the result's.
struct Term {
  const Array* values = nullptr;
  Shape shape;

  [[nodiscard]] double at(const Shape& position) const {
    return values == nullptr ? 0 : values->real(offset_of(position, shape));
  }
};

/// A quantized tensor.
struct Quantized {
  const Array* values = nullptr;
  Term zero_point;
  Term scale;
};

/// Any of the products, element by element.
class Definition {
 public:
  Definition(const Call& call, Arrays inputs)
      : call_(&call), inputs_(inputs), result_(call.outputs[0].shape) {
    call.has("group") ? read_convolution() : read_matmul();
  }

  [[nodiscard]] double at(Int index) const {
    const Shape position = position_of(index, result_);
    const Int sum = window_.empty() ? row_by_column(position) : patch_by_weights(position);
    if (first_.scale.values == nullptr) return static_cast<std::int32_t>(sum);
    const float scale = float(first_.scale.at(position)) * float(second_.scale.at(position));
    if (y_scale_ == nullptr) {
      // Adding in float64 keeps a compiler from fusing the two steps.
      const double value =
          double{float(static_cast<std::int32_t>(sum)) * scale} + bias_.at(position);
      return activation_.empty() ? value : elementwise::activate(activation_, value);
    }
    const auto biased = static_cast<std::int32_t>(sum + static_cast<Int>(bias_.at(position)));
    return double(quantized(float(biased) * (scale / float(y_scale_->real(0))),
                            y_zero_point_->integer(0), y_zero_point_->dtype()));
  }

 private:
  /// A list of values runs along the axis of the result that has `after` axes after it.
  [[nodiscard]] Term term(std::string_view name, std::size_t after) const {
    const Array* values = array_named(*call_, inputs_, name);
    if (values == nullptr || values->size() == 1) return {.values = values};
    Shape shape = values->shape();
    if (shape.size() == 1) shape.resize(1 + after, 1);
    return {.values = values, .shape = shape};
  }

  void read_matmul() {
    const Array* b = array_named(*call_, inputs_, "B");
    first_ = {inputs_[0], term("a_zero_point", 1), term("a_scale", 1)};
    second_ = {b != nullptr ? b : inputs_[3], term("b_zero_point", 0), term("b_scale", 0)};
    bias_ = term("bias", 0);
    if (call_->has("activation")) activation_ = call_->string("activation");
    first_shape_ = first_.values->shape();
    second_shape_ = second_.values->shape();
    if (second_shape_.size() == 1) {
      second_shape_.push_back(1);
      result_.push_back(1);
    }
    if (first_shape_.size() == 1) {
      first_shape_.insert(first_shape_.begin(), 1);
      result_.insert(result_.end() - 1, 1);
    }
  }

  void read_convolution() {
    channels_last_ = call_->has("channels_last") && call_->flag("channels_last");
    const std::size_t axes = result_.size() - 2;
    const std::size_t after = channels_last_ ? 0 : axes;
    first_ = {inputs_[0], term("x_zero_point", 0), term("x_scale", 0)};
    second_ = {array_named(*call_, inputs_, "w"), term("w_zero_point", after),
               term("w_scale", after)};
    bias_ = term("B", after);
    first_shape_ = first_.values->shape();
    second_shape_ = second_.values->shape();
    window_ = window_of(*call_, std::span(first_shape_).subspan(channels_last_ ? 1 : 2, axes),
                        std::span(second_shape_).subspan(2));
  }

  [[nodiscard]] Int row_by_column(const Shape& position) const {
    const auto a_zero = static_cast<Int>(first_.zero_point.at(position));
    const auto b_zero = static_cast<Int>(second_.zero_point.at(position));
    Shape in_a = position;
    Shape in_b = position;
    in_a.back() = 0;
    in_b.end()[-2] = 0;
    const Int a = offset_of(in_a, first_shape_);
    const Int b = offset_of(in_b, second_shape_);
    const Int columns = second_shape_.back();
    Int sum = 0;
    for (Int k = 0, end = first_shape_.back(); k < end; ++k) {
      sum += (first_.values->integer(a + k) - a_zero) *
             (second_.values->integer(b + k * columns) - b_zero);
    }
    return sum;
  }

  [[nodiscard]] Int patch_by_weights(const Shape& position) const {
    const auto x_zero = static_cast<Int>(first_.zero_point.at(position));
    const auto w_zero = static_cast<Int>(second_.zero_point.at(position));
    const std::size_t channel_axis = channels_last_ ? position.size() - 1 : 1;
    const std::size_t first_axis = channels_last_ ? 1 : 2;
    const Int channel = position[channel_axis];
    const Int channels = second_shape_[1];
    const Int channel_step = strides_of(first_shape_)[channel_axis];
    const Shape kernel = each(window_, &WindowAxis::kernel);
    const Int taps = count(kernel);
    Shape source = position;
    source[channel_axis] = channel / (second_shape_[0] / call_->integer("group")) * channels;
    Int sum = 0;
    for (Int tap = 0; tap < taps; ++tap) {
      const Shape offsets = position_of(tap, kernel);
      bool inside = true;
      for (std::size_t i = 0; i < window_.size(); ++i) {
        const WindowAxis& axis = window_[i];
        const Int at =
            position[first_axis + i] * axis.stride + offsets[i] * axis.dilation - axis.before;
        inside = inside && at >= 0 && at < axis.input;
        source[first_axis + i] = at;
      }
      const Int x = inside ? offset_of(source, first_shape_) : 0;
      for (Int c = 0; inside && c < channels; ++c) {
        sum += (first_.values->integer(x + c * channel_step) - x_zero) *
               (second_.values->integer((channel * channels + c) * taps + tap) - w_zero);
      }
    }
    return sum;
  }

  const Call* call_;
  Arrays inputs_;
  /// With the axis that a vector operand drops.
  Shape result_;
  const Array* y_scale_ = array_named(*call_, inputs_, "y_scale");
  const Array* y_zero_point_ = array_named(*call_, inputs_, "y_zero_point");
  Quantized first_;
  Quantized second_;
  Shape first_shape_;
  Shape second_shape_;
  Term bias_;
  std::string activation_;
  Window window_;
  bool channels_last_ = false;
};

}  // namespace

void quantize_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const TensorType precision{call.has("precision") ? parse_dtype(call.string("precision"))
                                                   : inputs[1]->dtype()};
  const auto narrowed = [&](double value) -> double {
    if (size_of(precision.dtype) == 4) return static_cast<float>(value);
    Array element(precision);
    element.set_real(0, static_cast<float>(value));
    return element.real(0);
  };
  for_each_scaled(call, [&](Int i, Int at) {
    const double quotient = narrowed(narrowed(inputs[0]->real(i)) / narrowed(inputs[1]->real(at)));
    const Int zero_point = inputs.size() > 2 ? inputs[2]->integer(at) : 0;
    outputs[0].set_integer(i, quantized(quotient, zero_point, outputs[0].dtype()));
  });
}

void dequantize_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  for_each_scaled(call, [&](Int i, Int at) {
    const Int zero_point = inputs.size() > 2 ? inputs[2]->integer(at) : 0;
    const auto difference = static_cast<std::int32_t>(inputs[0]->integer(i) - zero_point);
    outputs[0].set_real(i,
                        static_cast<float>(difference) * static_cast<float>(inputs[1]->real(at)));
  });
}

void dynamic_reference(const Call& /*call*/, Arrays inputs, std::span<Array> outputs) {
  const Array& x = *inputs[0];
  float least = 0;
  float greatest = 0;
  for (Int i = 0; i < x.size(); ++i) {
    const auto value = static_cast<float>(x.real(i));
    if (value < least) least = value;
    if (value > greatest || std::isnan(value)) greatest = value;
  }
  const float scale = greatest == least ? 1 : (greatest - least) / 255;
  const Int zero_point = quantized(-least / scale, 0, DType::uint8);
  for (Int i = 0; i < x.size(); ++i) {
    outputs[0].set_integer(
        i, quantized(static_cast<float>(x.real(i)) / scale, zero_point, DType::uint8));
  }
  outputs[1].set_real(0, scale);
  outputs[2].set_integer(0, zero_point);
}

void product_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Definition y(call, inputs);
  parallel_for(outputs[0].size(), 1000, [&](Int begin, Int end) {
    for (Int i = begin; i < end; ++i) outputs[0].set_real(i, y.at(i));
  });
}

double product_reference_at(const Call& call, Arrays inputs, Int index) {
  return Definition(call, inputs).at(index);
}

void quantizing_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Call product = after_quantizing(call);
  std::vector a{Array(product.inputs[0]), Array(product.inputs[2]), Array(product.inputs[4])};
  dynamic_reference(call, inputs, a);
  std::vector<const Array*> operands{a.data(), inputs[1], &a[1], inputs[2], &a[2]};
  operands.insert(operands.end(), inputs.begin() + 3, inputs.end());
  product_reference(product, operands, outputs);
}

}  // namespace wgk::integer
