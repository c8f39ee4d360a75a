// Gather's planner. Its output is whole slices of the data, which makes it a copy of runs.

#include <numeric>

#include "core/dtype.h"
#include "core/planner.h"
#include "ops/gather/gather.h"
#include "shader/lib/runs.h"

namespace wgk::gather {
namespace {

void plan(Planner& planner) {
  const Call& call = planner.call();
  const AroundAxis data = around_axis(call.inputs[0].shape, axis_of(call));
  const Int slice_bytes = data.inner * static_cast<Int>(size_of(call.inputs[0].dtype));
  const Int unit = std::gcd(slice_bytes, Int{4});
  const DType bits = bits_dtype(static_cast<std::size_t>(unit));
  const Int length = slice_bytes / unit;
  Dispatch& dispatch =
      dispatch_runs(planner, "gather/slices.wgsl", planner.input(0).as(bits),
                    planner.output().as(bits), {.length = length, .aligned = length % 4 == 0});
  dispatch.checks_indices = true;
  dispatch.reads("indices", planner.input(1))
      .set("INT64", call.inputs[1].dtype == DType::int64)
      .uniform("axis_size", data.size);
}

}  // namespace

Variant slices_variant() { return runs_variant(plan); }

}  // namespace wgk::gather
