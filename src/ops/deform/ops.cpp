// DeformConv: a convolution whose taps are moved by offsets. It is an implicit GEMM of the weights
// with what the taps sample.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/magnitudes.h"
#include "core/parallel.h"
#include "core/rng.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/tile_copy.h"
#include "ops/named_inputs.h"
#include "ops/window.h"

namespace wgk::deform {
namespace {

/// A tap reads two neighbours on each.
constexpr Int kMostAxes = 3;

/// Gemm's tiles, whose steps take 1.15 us longer on an H200 for each 64 x 16 samples. That favours
/// a tall tile, since each row of tiles samples X anew.
constexpr std::array<matmul::RatedTile, 4> kTiles{{
    {{128, 128, 16, 8, 8, 2, 2}, 3.84, 3.9, 3.0, 2.1, matmul::Use::either},
    {{64, 64, 16, 4, 4, 2}, 1.63, 1.68, 0.4, 1.05, matmul::Use::either},
    {{32, 64, 16, 4, 4, 2}, 1.41, 1.5, 0.65, 0.6, matmul::Use::either},
    {{16, 32, 32, 1, 4, 2}, 1.38, 1.45, 0.2, 0.55, matmul::Use::whole},
}};

struct Deformable {
  Window window;
  Int channels = 0;
  Int groups = 0;
  Int offset_groups = 0;
  /// Of one group.
  Int filters = 0;
  Int taps = 0;
  /// The weights of one filter.
  Int k = 0;
  Int pixels = 0;
  Shape result;
};

Deformable describe(const Call& call) {
  const auto& [dtype, x] = call.inputs[0];
  const Shape& w = call.inputs[1].shape;
  const Int axes = std::ssize(x) - 2;
  if (axes < 1 || axes > kMostAxes || count(std::span(x).subspan(1)) == 0) {
    refuse("X has shape {}; expected channels and 1 to {} spatial axes, none empty", x, kMostAxes);
  }
  const auto divisor = [&call, channels = x[1]](std::string_view name) {
    const Int value = call.integer(name);
    if (value > 0 && channels % value == 0) return value;
    refuse("{} is {}; expected a divisor of X's {} channels", name, value, channels);
  };
  Deformable p{
      .channels = x[1], .groups = divisor("group"), .offset_groups = divisor("offset_group")};
  expect_same_dtype(call, 0, 1);
  if (w.size() != x.size() || w[0] % p.groups != 0 || w[1] != x[1] / p.groups) {
    refuse("W has shape {}; expected [a multiple of {}, {}] and {} sizes of a kernel", w, p.groups,
           x[1] / p.groups, axes);
  }
  p.window = window_of(call, std::span(x).subspan(2), std::span(w).subspan(2));
  p.filters = w[0] / p.groups;
  p.taps = count(std::span(w).subspan(2));
  p.k = w[1] * p.taps;
  const auto images_of = [&p, images = x[0]](Int channels) {
    Shape shape = each(p.window, &WindowAxis::output);
    shape.insert(shape.begin(), {images, channels});
    return shape;
  };
  expect_type(call, "offset", {dtype, images_of(p.offset_groups * p.taps * axes)});
  expect_type(call, "B", {dtype, {w[0]}});
  expect_type(call, "mask", {dtype, images_of(p.offset_groups * p.taps)});
  p.result = images_of(w[0]);
  p.pixels = count(std::span(p.result).subspan(2));
  return p;
}

/// What one tap of one output pixel reads from a plane of X. Planes count through all images.
double sampled(const Deformable& p, Arrays inputs, Int plane, Int tap, Int pixel) {
  const Int axes = std::ssize(p.window);
  const Int moved = plane / (p.channels / p.offset_groups) * p.taps + tap;
  double sum = 0;
  for (Int corner = 0; corner < Int{1} << axes; ++corner) {
    Int taps_after = p.taps;
    Int pixels_after = p.pixels;
    Int index = plane;
    double weight = 1;
    bool inside = true;
    for (Int a = 0; a < axes && inside; ++a) {
      const WindowAxis& axis = p.window[static_cast<std::size_t>(a)];
      taps_after /= axis.kernel;
      pixels_after /= axis.output;
      const Int plain = pixel / pixels_after % axis.output * axis.stride +
                        tap / taps_after % axis.kernel * axis.dilation - axis.before;
      const double place = double(plain) + inputs[2]->real((moved * axes + a) * p.pixels + pixel);
      const double cell = std::floor(place) + double((corner >> a) & 1);
      inside = cell >= 0 && cell < double(axis.input);
      weight *= 1 - std::fabs(place - cell);
      if (inside) index = index * axis.input + static_cast<Int>(cell);
    }
    if (inside) sum += weight * inputs[0]->real(index);
  }
  return sum;
}

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Deformable p = describe(call);
  const Array* bias = array_named(call, inputs, "B");
  const Array* mask = array_named(call, inputs, "mask");
  parallel_for(outputs[0].size() / p.filters, p.k * (p.filters + 200), [&](Int begin, Int end) {
    std::vector<double> patch;
    for (Int item = begin; item < end; ++item) {
      const Int matrix = item / p.pixels;
      const Int pixel = item % p.pixels;
      patch.clear();
      for (Int i = matrix * p.k; i < (matrix + 1) * p.k; ++i) {
        const Int moved = i / p.taps / (p.channels / p.offset_groups) * p.taps + i % p.taps;
        patch.push_back(sampled(p, inputs, i / p.taps, i % p.taps, pixel) *
                        (mask != nullptr ? mask->real(moved * p.pixels + pixel) : 1));
      }
      for (Int row = 0; row < p.filters; ++row) {
        const Int filter = matrix % p.groups * p.filters + row;
        double sum = bias != nullptr ? bias->real(filter) : 0;
        Int next = filter * p.k;
        for (const double value : patch) sum += value * inputs[1]->real(next++);
        outputs[0].set_real((matrix * p.filters + row) * p.pixels + pixel, sum);
      }
    }
  });
}

/// Gemm's bound, for the samples as its B.
Tolerance rounding(const Call& call, Arrays inputs) {
  const auto k = static_cast<double>(describe(call).k);
  const Array* mask = array_named(call, inputs, "mask");
  const double term = root_mean_square(*inputs[0]) * root_mean_square(*inputs[1]) *
                      (mask != nullptr ? root_mean_square(*mask) : 1);
  return {.absolute = 0x1p-20 * (k + 64) * term, .relative = 0x1p-21 * std::sqrt(k)};
}

void bind_samples(Planner& planner, Dispatch& dispatch, const matmul::TileCopy& /*copy*/) {
  const Deformable p = describe(planner.call());
  const std::optional<Slot> mask = slot_named(planner, "mask");
  if (mask) dispatch.reads("mask", *mask, Access::scattered);
  dispatch.reads("x", planner.input(0), Access::scattered)
      .reads("offset", planner.input(2), Access::scattered)
      .set("MASK", mask.has_value())
      .set("AXES", std::ssize(p.window))
      .uniform("taps", p.taps)
      .uniform("planes_per_offset", p.channels / p.offset_groups)
      .uniforms_for("x_size", each(p.window, &WindowAxis::input))
      .uniforms_for("taps", each(p.window, &WindowAxis::kernel))
      .uniforms_for("grid", each(p.window, &WindowAxis::output))
      .uniforms_for("stride", each(p.window, &WindowAxis::stride))
      .uniforms_for("dilation", each(p.window, &WindowAxis::dilation))
      .uniforms_for("before", each(p.window, &WindowAxis::before));
}

matmul::Matmul as_matmul(const Call& call) {
  const Deformable p = describe(call);
  matmul::Matmul all{.batch = {p.result[0], p.groups},
                     .m = p.filters,
                     .n = p.pixels,
                     .k = p.k,
                     .a = {.input = 1, .stride = p.k, .batch_strides = {0, p.filters * p.k}},
                     // In planes of X.
                     .b = {.along_k = false,
                           .batch_strides = {p.channels, p.channels / p.groups},
                           .loader = matmul::Loader{"deform/loader.wgsl", bind_samples}},
                     .y = {.row = p.pixels, .column = 1}};
  all.tiles = kTiles;
  if (const std::optional<std::size_t> bias = call.input_named("B")) {
    all.beta = 1;
    all.bias_input = *bias;
    all.bias = matmul::Strides{.row = 1};
    all.bias_batch = {.sizes = all.batch, .strides = {{0, p.filters}}};
  }
  return all;
}

Sample sample(const Op& op, Rng& rng) {
  const Int axes = rng.one_in(4) ? rng.between(1, kMostAxes) : 2;
  const WindowSample drawn = sample_padded_window(rng, axes, 150);
  const Window window =
      window_of({.op = &op, .attributes = drawn.attributes}, drawn.input, drawn.kernel);
  const Shape grid = each(window, &WindowAxis::output);
  const Int images = rng.between(1, 2);
  const Int groups = rng.between(1, 2);
  const Int offset_groups = rng.between(1, 3);
  const Int inputs = offset_groups * rng.between(1, 3);
  const Int filters = groups * rng.between(1, 20);
  const Int moved = offset_groups * count(drawn.kernel);
  const auto tensor = [dtype = rng.pick(op.dtypes)](Int first, Int second, Shape rest) {
    rest.insert(rest.begin(), {first, second});
    return TensorType{dtype, std::move(rest)};
  };
  Sample call{
      .attributes = drawn.attributes,
      .inputs = {tensor(images, groups * inputs, drawn.input),
                 tensor(filters, inputs, drawn.kernel), tensor(images, moved * axes, grid)}};
  call.attributes.insert({{"group", groups}, {"offset_group", offset_groups}});
  if (rng.one_in(2)) {
    call.left_out = {3};
  } else {
    call.inputs.push_back({call.inputs[0].dtype, {filters}});
  }
  if (rng.one_in(2)) call.inputs.push_back(tensor(images, moved, grid));
  return call;
}

}  // namespace

std::vector<Op> ops() {
  std::vector attributes = window_attributes({{"group", AttributeKind::integer, Int{1}},
                                              {"offset_group", AttributeKind::integer, Int{1}}});
  std::erase_if(attributes, [](const AttributeSpec& spec) { return spec.name == "auto_pad"; });
  return {
      {.name = "DeformConv",
       .family = "deform",
       .inputs =
           {{"X"}, {"W"}, {"offset"}, {"B", InputKind::optional}, {"mask", InputKind::optional}},
       .outputs = {"Y"},
       .attributes = attributes,
       .dtypes = {DType::float32, DType::float16},
       .infer = [](const Call& call) -> std::vector<TensorType> {
         return {{call.inputs[0].dtype, describe(call).result}};
       },
       .reference = ForTools<Reference>(reference),
       .rounding = rounding,
       .flops =
           [](const Call& call) { return 2 * double(call.outputs[0].size() * describe(call).k); },
       .sample = sample,
       .distribution =
           [](const Call&, std::size_t input) {
             return Distribution{
                 .kind = Distribution::Kind::numbers, .size = input == 2 ? 3 : 1, .finite = true};
           },
       .variants = {matmul::tiled_variant(as_matmul)}}};
}

}  // namespace wgk::deform
