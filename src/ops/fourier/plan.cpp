#include <algorithm>
#include <optional>

#include "ops/compose.h"
#include "ops/fourier/fourier.h"
#include "ops/named_inputs.h"

namespace wgk::fourier {
namespace {

constexpr Int kThreads = 256;
/// The points that a workgroup holds. With as many roots, they fill WebGPU's default 16 KiB.
constexpr Int kPoints = 1024;
/// Where a transform takes several passes, a workgroup gets 4 neighbouring columns or more.
constexpr Int kLargestPass = 256;
/// A prime costs each point that many products. Bluestein's three transforms cost about as much.
constexpr Int kLargestPrime = 61;
/// Models take a bin's phase as Atan(imaginary / real), and count on rounding errors to keep that
/// from 0 / 0. So a bin of STFT that cancels to zero gets this share of its frame's first bin.
constexpr double kResidue = 0x1p-40;

/// The sizes of a transform's passes. Empty where the length has a large prime factor.
Shape passes_for(Int length) {
  const Int most = length <= kPoints ? kPoints : kLargestPass;
  Shape sizes{1};
  for (Int prime = 2; prime <= kLargestPrime; ++prime) {
    for (; length % prime == 0; length /= prime) {
      if (sizes.back() * prime > most) sizes.push_back(1);
      sizes.back() *= prime;
    }
  }
  return length == 1 ? sizes : Shape{};
}

/// The two ends of a transform. Each value may be multiplied by a factor for its place in the line.
struct Ends {
  Slot x;
  Slot y;
  /// Real or complex, by its size.
  std::optional<Slot> before;
  /// Complex, and conjugated.
  std::optional<Slot> after;
  double scale = 1;
};

/// The same lines, whole and complex.
Transform dense(const Transform& dft, Int length, bool inverse) {
  return {.outer = dft.outer,
          .length = length,
          .inner = dft.inner,
          .signal = length,
          .taken = length,
          .components = 2,
          .kept = length,
          .inverse = inverse};
}

Slot scratch_for(Planner& planner, const Transform& dft) {
  return planner.scratch(DType::float32, 2 * dft.outer * dft.length * dft.inner);
}

void set_source(Dispatch& pass, const Transform& from, const Slot& x, std::optional<Slot> before) {
  pass.reads("x", x)
      .set("BEFORE", before.has_value())
      .uniform("frames", from.frames)
      .uniform("step", from.step)
      .uniform("signal", from.signal)
      .uniform("taken", from.taken)
      .uniform("x_components", from.components)
      .uniform("mirror", from.hermitian ? from.kept : 0);
  if (!before) return;
  pass.reads("before", *before).uniform("complex_before", Int{before->size() > from.length});
}

/// Reads x as `from` says, and writes y as `to` does.
void add_transform(Planner& planner, const Transform& from, const Transform& to, const Ends& ends) {
  const Transform between = dense(from, from.length, from.inverse);
  const Shape sizes = passes_for(from.length);
  std::vector<Slot> spare;
  Slot x = ends.x;
  Int span = 1;
  for (std::size_t i = 0; i < sizes.size(); span *= sizes[i++]) {
    const bool last = i + 1 == sizes.size();
    if (!last && i < 2) spare.push_back(scratch_for(planner, between));
    const Slot y = last ? ends.y : spare[i % 2];
    const Int columns = from.outer * (from.length / sizes[i]) * from.inner;
    const Int quarter = ceil_div(sizes[i], 4);
    const Int held = kThreads / quarter;
    Dispatch& pass = planner.dispatch("fourier/pass.wgsl", kThreads, ceil_div(columns, held));
    pass.workgroup_bytes = 2 * 8 * kPoints;
    set_source(pass, i == 0 ? from : between, x, i == 0 ? ends.before : std::nullopt);
    pass.writes("y", y)
        .set("AFTER", last && ends.after)
        .uniform("size", sizes[i])
        .uniform("span", span)
        .uniform("quarter", quarter)
        .uniform("held", held)
        .uniform("per_line", from.length / sizes[i])
        .uniform("inner", from.inner)
        .uniform("columns", columns)
        .uniform("kept", last ? to.kept : from.length)
        .uniform("y_components", last && to.hermitian ? 1 : 2)
        .uniform_real("sign", from.inverse ? 1 : -1)
        .uniform_real("residue", last && planner.call().op->name == "STFT" ? kResidue : 0)
        .uniform_real("scale", last ? ends.scale : 1);
    if (last && ends.after) pass.reads("after", *ends.after);
    x = y;
  }
}

/// Since 2jk = j² + k² - (k - j)², a transform of any length is a convolution with a chirp.
void add_bluestein(Planner& planner, const Transform& dft, const Ends& ends) {
  const Int padded = ceil_pow2(2 * dft.length - 1);
  const Transform one_line = dense({}, padded, false);
  const Slot filter = scratch_for(planner, one_line);
  const Slot weights = scratch_for(planner, one_line);
  Dispatch& chirp = planner.dispatch("fourier/chirp.wgsl", kThreads, ceil_div(padded, kThreads))
                        .writes("response", filter)
                        .writes("weights", weights)
                        .set("WINDOW", ends.before.has_value())
                        .uniform("length", dft.length)
                        .uniform("padded", padded)
                        .uniform_real("sign", dft.inverse ? 1 : -1);
  if (ends.before) chirp.reads("window", *ends.before);
  const Slot gains = scratch_for(planner, one_line);
  add_transform(planner, one_line, one_line, {.x = filter, .y = gains});

  Transform lines = dft;
  lines.length = padded;
  lines.inverse = false;
  const Transform back = dense(dft, padded, true);
  const Slot spectra = scratch_for(planner, back);
  add_transform(planner, lines, back, {.x = ends.x, .y = spectra, .before = weights});
  add_transform(planner, back, dft,
                {spectra, ends.y, gains, filter, ends.scale / static_cast<double>(padded)});
}

}  // namespace

void plan(Planner& planner) {
  const Transform dft = describe(planner.call());
  if (dft.taken == 0) {
    const Attribute zero = to_attribute(Array({.dtype = planner.output().dtype}));
    compose(planner, "ConstantOfShape", {{"input", dft.result_shape}, {"value", zero}}, {},
            {planner.output()});
    return;
  }
  require(dft.outer * dft.inner <= kMaxElements / dft.length, "its lines have too many values");
  const Ends ends{.x = planner.input(0),
                  .y = planner.output(),
                  .before = slot_named(planner, "window"),
                  .scale = dft.inverse ? 1 / static_cast<double>(dft.length) : 1};
  if (passes_for(dft.length).empty()) return add_bluestein(planner, dft, ends);
  add_transform(planner, dft, dft, ends);
}

}  // namespace wgk::fourier
