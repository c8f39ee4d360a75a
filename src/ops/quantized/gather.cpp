// GatherBlockQuantized. Its data is lines of codes along the last axis, and an index picks a slice
// of whole lines. So that ONNX's int4 and uint4 can be given as their bytes, int8 data holds signed
// codes, and zero points may be one list with no padding between lines.

#include "core/rng.h"
#include "core/text.h"
#include "ops/compose.h"
#include "ops/quantized/quantized.h"

namespace wgk::quantized {
namespace {

constexpr std::size_t kTableScales = 2;
constexpr std::size_t kTableZeroPoints = 3;

struct Table {
  Int bits = 0;
  Int block_size = 0;
  Int slices = 0;
  Int lines_in_slice = 0;
  /// In codes.
  Int line_size = 0;
  bool has_sign = false;
  bool flat_zero_points = false;

  [[nodiscard]] Int blocks() const { return ceil_div(line_size, block_size); }
  [[nodiscard]] Int zero_point_bytes() const { return ceil_div(blocks() * bits, 8); }
  [[nodiscard]] Int zero_points_in_line() const {
    return flat_zero_points ? blocks() : zero_point_bytes() * 8 / bits;
  }
};

Table table_of(const Call& call) {
  const Shape& data = call.inputs[0].shape;
  const Int bits = call.integer("bits");
  return {.bits = bits,
          .block_size = call.integer("block_size"),
          .slices = data.front(),
          .lines_in_slice = count(std::span(data).subspan(1, data.size() - 2)),
          .line_size = data.back() * 8 / bits,
          .has_sign = call.inputs[0].dtype == DType::int8,
          .flat_zero_points = call.inputs.back().rank() == 1};
}

Shape with_last(Shape shape, Int size) {
  shape.back() = size;
  return shape;
}

std::vector<TensorType> infer_gather(const Call& call) {
  const Shape& data = call.inputs[0].shape;
  check_blocks(call.integer("bits"), call.integer("block_size"));
  if (data.size() < 2) refuse("data has shape {}; expected a rank of at least 2", data);
  if (normalize_axis(call.integer("gather_axis"), data) != 0 ||
      normalize_axis(call.integer("quantize_axis"), data) != data.size() - 1) {
    refuse("gather_axis is {} and quantize_axis is {}; expected the first and last axes of {}",
           call.integer("gather_axis"), call.integer("quantize_axis"), data);
  }
  const TensorType& indices = call.inputs[1];
  if (indices.dtype != DType::int32 && indices.dtype != DType::int64) {
    refuse("indices are {}; expected int32 or int64", indices.dtype);
  }
  const Table t = table_of(call);
  const TensorType& scales = call.inputs[kTableScales];
  if (scales.shape != with_last(data, t.blocks()) ||
      (scales.dtype != DType::float32 && scales.dtype != DType::float16)) {
    refuse("scales are {} {}; expected float32 or float16 {}", scales.dtype, scales.shape,
           with_last(data, t.blocks()));
  }
  const TensorType packed{.dtype = call.inputs[0].dtype,
                          .shape = t.flat_zero_points ? Shape{ceil_div(scales.size() * t.bits, 8)}
                                                      : with_last(data, t.zero_point_bytes())};
  if (call.inputs.size() > kTableZeroPoints && call.inputs.back() != packed) {
    refuse("zero_points are {} {}; expected {} {}", call.inputs.back().dtype,
           call.inputs.back().shape, packed.dtype, packed.shape);
  }
  Shape shape = indices.shape;
  shape.insert(shape.end(), data.begin() + 1, data.end());
  return {{.dtype = scales.dtype, .shape = with_last(shape, t.line_size)}};
}

void reference_gather(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Table t = table_of(call);
  const auto middle = static_cast<double>(Int{1} << (t.bits - 1));
  const auto number = [&](const Array& bytes, Int index) {
    const double code = code_at(bytes, 0, index, t.bits);
    return t.has_sign && code >= middle ? code - 2 * middle : code;
  };
  for (Int i = 0; i < outputs[0].size(); ++i) {
    const Int index = inputs[1]->integer(i / t.line_size / t.lines_in_slice);
    if (index < -t.slices || index >= t.slices) continue;
    const Int line =
        (index + t.slices) % t.slices * t.lines_in_slice + i / t.line_size % t.lines_in_slice;
    const Int block = i % t.line_size / t.block_size;
    const double code = number(*inputs[0], line * t.line_size + i % t.line_size);
    const double zero =
        inputs.size() > kTableZeroPoints
            ? number(*inputs[kTableZeroPoints], line * t.zero_points_in_line() + block)
            : (t.has_sign ? 0 : middle);
    outputs[0].set_real(i, (code - zero) * inputs[kTableScales]->real(line * t.blocks() + block));
  }
}

void plan_gather(Planner& planner) {
  constexpr Int kGatherThreads = 128;
  const Call& call = planner.call();
  const Table t = table_of(call);
  if (t.slices == 0) {
    compose(planner, "ConstantOfShape",
            {{"input", call.outputs[0].shape},
             {"value", to_attribute(Array({call.outputs[0].dtype, {1}}))}},
            {}, {planner.output()});
    return;
  }
  const bool zero_points = call.inputs.size() > kTableZeroPoints;
  Dispatch& dispatch = planner.dispatch("quantized/gather.wgsl", kGatherThreads,
                                        ceil_div(planner.output().size(), 4 * kGatherThreads));
  if (zero_points) dispatch.reads("zero_points", planner.input(kTableZeroPoints).as(DType::uint8));
  dispatch.reads("data", planner.input(0).as(DType::uint8))
      .reads("indices", planner.input(1))
      .reads("scales", planner.input(kTableScales))
      .writes("y", planner.output(), Access::vec4)
      .set("BITS", t.bits)
      .set("ZERO_POINTS", zero_points)
      .set("INT64", call.inputs[1].dtype == DType::int64)
      .uniform("slices", t.slices)
      .uniform("lines_in_slice", t.lines_in_slice)
      .uniform("line_size", t.line_size)
      .uniform("blocks", t.blocks())
      .uniform("block_size_log2", log2_of(t.block_size))
      .uniform("sign_bit", t.has_sign ? Int{1} << (t.bits - 1) : 0)
      .uniform("zero_points_in_line", t.zero_points_in_line());
}

Sample sample_gather(const Op& op, Rng& rng) {
  const DType dtype = op.dtypes[rng.one_in(4) ? op.dtypes.size() - 1 : 0];
  Shape data = rng.shape(rng.between(1, 2), 40);
  data.push_back(rng.size(150));
  Table t{.bits = rng.pick<Int>({4, 8, 2}), .block_size = rng.pick<Int>({32, 16, 64, 128})};
  t.line_size = data.back() * 8 / t.bits;
  Sample call{
      .attributes = {{"bits", t.bits}, {"block_size", t.block_size}, {"quantize_axis", Int{-1}}},
      .inputs = {{dtype, data},
                 {rng.pick<DType>({DType::int32, DType::int64}), rng.shape(rng.between(0, 2), 30)},
                 {rng.pick<DType>({DType::float32, DType::float16}), with_last(data, t.blocks())}}};
  if (rng.one_in(2)) call.inputs.push_back({dtype, with_last(data, t.zero_point_bytes())});
  return call;
}

Distribution distribution_gather(const Call& call, std::size_t input) {
  // Some indices are out of range.
  if (input == 1) return {Distribution::Kind::indices, call.inputs[0].shape[0] + 1};
  return {input == kTableScales ? Distribution::Kind::numbers : Distribution::Kind::bits};
}

}  // namespace

Op gather_op() {
  return {.name = "GatherBlockQuantized",
          .domain = kMicrosoft,
          .family = "quantized",
          .inputs = {{"data"}, {"indices"}, {"scales"}, {"zero_points", InputKind::optional}},
          .outputs = {"output"},
          .attributes = {{.name = "bits", .fallback = Int{4}},
                         {.name = "block_size", .fallback = Int{128}},
                         {.name = "gather_axis", .fallback = Int{0}},
                         {.name = "quantize_axis", .fallback = Int{1}}},
          .dtypes = {DType::uint8, DType::int8},
          .infer = infer_gather,
          .reference = ForTools<Reference>(reference_gather),
          .rounding = [](const Call&, Arrays) { return Tolerance{}; },
          .sample = sample_gather,
          .distribution = distribution_gather,
          .variants = {{.name = "elements",
                        .summary = "each thread dequantises four elements",
                        .plan = plan_gather}}};
}

}  // namespace wgk::quantized
