#include <atomic>
#include <cmath>

#include "core/dtype.h"
#include "core/parallel.h"
#include "ops/elementwise/chain.h"
#include "shader/lib/broadcast.h"

namespace wgk::elementwise {
namespace {

/// Every value has its `real`. Those that are not float32 or float16 also have their bits.
struct Number {
  double real = 0;
  std::uint64_t bits = 0;
};

Number number_at(const Array& array, Int index) {
  if (is_real(array.dtype())) return {.real = array.real(index)};
  const auto bits = static_cast<std::uint64_t>(array.integer(index));
  if (array.dtype() == DType::boolean) return {.real = double(bits != 0), .bits = bits != 0};
  return {.real = array.real(index), .bits = bits};
}

/// Rounds toward zero and saturates. NaN becomes 0.
Int truncated(double value, DType to) {
  const std::size_t room = bits_of(to) - (is_signed_integer(to) ? 1 : 0);
  const auto largest = static_cast<Int>(~std::uint64_t{0} >> (64 - room));
  const double end = std::ldexp(1, static_cast<int>(room));
  if (value >= end) return largest;
  if (value > 0) return static_cast<Int>(static_cast<std::uint64_t>(value));
  if (std::isnan(value) || !is_signed_integer(to)) return 0;
  return value <= -end ? ~largest : static_cast<Int>(value);
}

/// `element` has the step's dtype, and does the rounding and wrapping.
Number cast(Number value, DType from, Array& element) {
  const DType to = element.dtype();
  if (!is_float(to) && to != DType::boolean) {
    const DType range = is_sub_byte(to) ? DType::int32 : to;
    element.set_integer(0, is_float(from) ? truncated(value.real, range) : Int(value.bits));
  } else if (!is_float(from) && (to == DType::float32 || to == DType::bfloat16)) {
    // Through a double, a 64-bit integer would be rounded twice.
    element.set_real(0, is_signed_integer(from) ? float(Int(value.bits)) : float(value.bits));
  } else {
    element.set_real(0, value.real);
  }
  return number_at(element, 0);
}

Number apply(const Chain& chain, const Operation& step, std::span<const Number> values,
             Array& element) {
  std::array<Number, 3> x;
  for (std::size_t i = 0; i < step.operands.size(); ++i) x.at(i) = values[step.operands[i]];
  const Function& function = *step.function;
  if (function.name == "Cast") return cast(x[0], chain.dtype(step.operands[0]), element);
  // Only a graph's arithmetic on sizes computes in float64. Where just moves its bits.
  const bool doubles = !step.operands.empty() && chain.dtype(step.operands[0]) == DType::float64;
  if (doubles || chain.on_reals(step)) {
    const double real = function.real.reference(
        {x[0].real, x[1].real, x[2].real, step.constants[0], step.constants[1]});
    if (doubles) return cast({.real = real}, DType::float64, element);
    return {.real = real, .bits = real != 0};
  }
  const bool has_sign = is_signed_integer(chain.dtype(step.operands[0]));
  element.set_integer(0,
                      Int(function.whole.reference({x[0].bits, x[1].bits, x[2].bits, has_sign})));
  return number_at(element, 0);
}

/// Calls `use(index, values, elements)` for each element of the result, from several threads.
template <class Use>
void for_each_element(const Call& call, const Chain& chain, Arrays inputs, Use use) {
  const std::size_t first_step = chain.inputs.size();
  const TensorType& y = call.outputs[0];
  const Walk walk = broadcast_walk(std::span(call.inputs).first(first_step), y.shape);
  parallel_for(y.size(), 20 * std::ssize(chain.steps) + 20, [&](Int begin, Int end) {
    std::vector<Number> values(first_step + chain.steps.size());
    std::vector<Array> elements;
    for (const Operation& step : chain.steps)
      elements.emplace_back(TensorType{.dtype = step.dtype});
    for (Int index = begin; index < end; ++index) {
      for (std::size_t i = 0; i < first_step; ++i) {
        values[i] = number_at(*inputs[i], offset_at(index, walk.sizes, walk.strides[i]));
      }
      for (std::size_t i = 0; i < chain.steps.size(); ++i) {
        Number& value = values[first_step + i];
        value = apply(chain, chain.steps[i], values, elements[i]);
        // A step hands on a float32, whose rounding a later one may rely on.
        if (is_real(chain.steps[i].dtype) && i + 1 < chain.steps.size()) {
          value.real = static_cast<float>(value.real);
        }
      }
      use(index, std::span(values), std::span(elements));
    }
  });
}

/// A step's own error, and how far its result moves when each operand is off by its error.
double step_error(const Chain& chain, const Operation& step, std::span<Number> values,
                  std::span<const double> errors, Array& element) {
  if (!is_real(step.dtype)) return 0;
  const double exact = apply(chain, step, values, element).real;
  double error = 0;
  if (const std::optional<Tolerance>& own = step.function->error) {
    error = own->absolute + (own->relative + 0x1p-21) * std::fabs(exact);
  }
  for (const std::size_t operand : step.operands) {
    if (errors[operand] == 0) continue;
    const double given = values[operand].real;
    double moved = 0;
    for (const double off : {-errors[operand], errors[operand]}) {
      values[operand].real = given + off;
      moved = std::fmax(moved, std::fabs(apply(chain, step, values, element).real - exact));
    }
    values[operand].real = given;
    error += moved;
  }
  return std::isfinite(error) ? error : 0;
}

}  // namespace

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  Array& y = outputs[0];
  for_each_element(call, chain_of(call), inputs, [&](Int index, std::span<Number> values, auto) {
    if (is_real(y.dtype())) {
      y.set_real(index, values.back().real);
    } else {
      y.set_integer(index, static_cast<Int>(values.back().bits));
    }
  });
}

Tolerance chain_rounding(const Call& call, Arrays inputs) {
  const Chain chain = chain_of(call);
  const double relative = 0x1p-21 * static_cast<double>(chain.steps.size());
  std::atomic<double> absolute = 0;
  const auto bound = [&](Int, std::span<Number> values, std::span<Array> elements) {
    std::vector<double> errors(values.size());
    for (std::size_t i = 0; i < chain.steps.size(); ++i) {
      errors[chain.inputs.size() + i] =
          step_error(chain, chain.steps[i], values, errors, elements[i]);
    }
    const double rest = errors.back() - relative * std::fabs(values.back().real);
    for (double most = absolute; rest > most;) {
      if (absolute.compare_exchange_weak(most, rest)) break;
    }
  };
  for_each_element(call, chain, inputs, bound);
  return {.absolute = absolute, .relative = relative};
}

}  // namespace wgk::elementwise
