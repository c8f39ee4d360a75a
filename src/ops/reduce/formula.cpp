#include "ops/reduce/formula.h"

#include "core/dtype.h"
#include "ops/reduce/reduce.h"

namespace wgk::reduce {
namespace {

Int bytes_of(DType dtype) { return static_cast<Int>(size_of(dtype)); }

/// Kernels see integers as unsigned: only a few steps care for the sign.
DType as_bits(DType dtype) { return bits_dtype(size_of(dtype)); }

Formula arithmetic(const Call& call, const Reduction& reduction) {
  const DType dtype = call.inputs[0].dtype;
  const bool real = is_float(dtype);
  const bool wide = !real && (bytes_of(dtype) == 8 || reduction.after != After::nothing);
  const DType seen = real ? dtype : as_bits(dtype);
  const DType words = wide ? DType::uint64 : DType::uint32;
  return {
      .input = seen,
      .output = seen,
      .scratch = real ? DType::float32 : words,
      .partial_bytes = bytes_of(words),
      .has_subgroup_merge = !wide,
      .compensated = reduction.merge == Merge::product && dtype == DType::float32,
      .parameters = {{"FORMULA", "reduce/arithmetic.wgsl"},
                     {"ABS", reduction.before == Before::abs},
                     {"SQUARE", reduction.before == Before::square},
                     {"PRODUCT", reduction.merge == Merge::product},
                     {"MEAN", reduction.after == After::mean},
                     {"SQRT", reduction.after == After::sqrt},
                     {"LOG", reduction.after == After::log}},
      .uniforms = {{.name = "count", .value = static_cast<std::uint32_t>(reduced_count(call))}}};
}

Formula extreme(const Call& call, const Reduction& reduction) {
  const DType dtype = call.inputs[0].dtype;
  const Int bytes = std::max<Int>(bytes_of(dtype), 4) * (reduction.locates() ? 2 : 1);
  return {.input = as_bits(dtype),
          .output = as_bits(call.outputs[0].dtype),
          .scratch = bytes == 8 ? DType::uint64 : DType::uint32,
          .partial_bytes = bytes,
          .parameters = {{"FORMULA", "reduce/extreme.wgsl"},
                         {"LEAST", reduction.merge == Merge::least},
                         {"LOCATES", reduction.locates()},
                         {"PREFERS_LAST", reduction.locates() && call.flag("select_last_index")}}};
}

Formula log_sum_exp(const Call& call) {
  return {.input = call.inputs[0].dtype,
          .output = call.outputs[0].dtype,
          .scratch = DType::uint64,
          .partial_bytes = 8,
          .parameters = {{"FORMULA", "reduce/log_sum_exp.wgsl"}}};
}

Formula particulars(const Call& call, const Reduction& reduction) {
  if (reduction.merge == Merge::log_sum_exp) return log_sum_exp(call);
  return reduction.picks() ? extreme(call, reduction) : arithmetic(call, reduction);
}

}  // namespace

Formula formula_of(const Call& call) {
  const DType dtype = call.inputs[0].dtype;
  Formula formula = particulars(call, reduction_of(call));
  formula.parameters.insert({{"FLOAT", is_float(dtype)},
                             {"SIGNED", is_signed_integer(dtype)},
                             {"BITS", dtype == DType::boolean ? 1 : 8 * bytes_of(dtype)},
                             {"WORDS", formula.partial_bytes / 4}});
  return formula;
}

}  // namespace wgk::reduce
