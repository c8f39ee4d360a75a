#include "core/magnitudes.h"

#include <cmath>

namespace wgk {

double largest_finite(const Array& array) {
  double largest = 0;
  for (Int i = 0; i < array.size(); ++i) {
    const double value = std::fabs(array.real(i));
    if (std::isfinite(value)) largest = std::max(largest, value);
  }
  return largest;
}

double root_mean_square(const Array& array) {
  double sum = 0;
  for (Int i = 0; i < array.size(); ++i) {
    const double value = array.real(i);
    if (std::isfinite(value)) sum += value * value;
  }
  return std::sqrt(sum / static_cast<double>(std::max<Int>(array.size(), 1)));
}

}  // namespace wgk
