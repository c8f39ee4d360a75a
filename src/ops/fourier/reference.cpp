#include <bit>
#include <complex>
#include <numbers>

#include "ops/fourier/fourier.h"
#include "ops/named_inputs.h"

namespace wgk::fourier {
namespace {

using Complex = std::complex<double>;
using Line = std::vector<Complex>;

Complex turned(std::size_t part, std::size_t whole) {
  return std::polar(1.0,
                    -2 * std::numbers::pi * static_cast<double>(part) / static_cast<double>(whole));
}

/// Forward transforms of one length.
class Fft {
 public:
  explicit Fft(Int length) {
    const auto n = static_cast<std::size_t>(length);
    size_ = std::has_single_bit(n) ? n : std::bit_ceil(2 * n);
    for (std::size_t i = 0; i < size_ / 2; ++i) roots_.push_back(turned(i, size_));
    if (size_ == n) return;
    filter_.resize(size_);
    for (std::size_t i = 0; i < n; ++i) {
      chirp_.push_back(turned(static_cast<std::size_t>(std::uint64_t{i} * i % (2 * n)), 2 * n));
      filter_[i] = filter_[(size_ - i) % size_] = std::conj(chirp_[i]);
    }
    radix2(filter_);
  }

  /// A length that is no power of two becomes a convolution of one that is.
  void apply(Line& line) const {
    if (chirp_.empty()) return radix2(line);
    for (std::size_t i = 0; i < chirp_.size(); ++i) line[i] *= chirp_[i];
    line.resize(size_);
    radix2(line);
    for (std::size_t i = 0; i < size_; ++i) line[i] = std::conj(line[i] * filter_[i]);
    radix2(line);
    for (std::size_t i = 0; i < chirp_.size(); ++i) {
      line[i] = std::conj(line[i]) * chirp_[i] / static_cast<double>(size_);
    }
  }

 private:
  void radix2(Line& line) const {
    Line next(size_);
    for (std::size_t half = size_ / 2; half > 0; half /= 2) {
      for (std::size_t i = 0; i < size_ / 2; ++i) {
        const std::size_t block = i - i % half;
        const Complex odd = line[block + i + half] * roots_[block];
        next[i] = line[block + i] + odd;
        next[i + size_ / 2] = line[block + i] - odd;
      }
      line.swap(next);
    }
  }

  std::size_t size_ = 0;
  Line roots_;
  Line chirp_;
  Line filter_;
};

}  // namespace

// An inverse transform is the conjugate of the forward one of the conjugates.
void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Transform dft = describe(call);
  const Array* window = array_named(call, inputs, "window");
  const Fft fft(dft.length);
  const double sign = dft.inverse ? -1 : 1;
  const double divisor = dft.inverse ? static_cast<double>(dft.length) : 1;
  for (Int number = 0; number < dft.outer * dft.inner; ++number) {
    const Int outer = number / dft.inner;
    const Int start = outer / dft.frames * dft.signal + outer % dft.frames * dft.step;
    Line line(static_cast<std::size_t>(dft.length));
    for (Int i = 0; i < dft.taken; ++i) {
      const Int at = ((start + i) * dft.inner + number % dft.inner) * dft.components;
      Complex value(inputs[0]->real(at), dft.components == 2 ? sign * inputs[0]->real(at + 1) : 0);
      if (window != nullptr) value *= window->real(i);
      if (dft.hermitian && i > 0) line[dft.length - i] = std::conj(value);
      line[i] = value;
    }
    fft.apply(line);
    for (Int i = 0; i < dft.kept; ++i) {
      const Int at = (outer * dft.kept + i) * dft.inner + number % dft.inner;
      outputs[0].set_real(dft.hermitian ? at : 2 * at, line[i].real() / divisor);
      if (!dft.hermitian) outputs[0].set_real(2 * at + 1, sign * line[i].imag() / divisor);
    }
  }
}

}  // namespace wgk::fourier
