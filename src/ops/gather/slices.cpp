// The planners of Gather and GatherND. Their output is whole slices of the data, which makes it a
// copy of runs.

#include <numeric>
#include <utility>

#include "core/dtype.h"
#include "core/planner.h"
#include "ops/gather/gather.h"
#include "shader/lib/runs.h"

namespace wgk::gather {
namespace {

void plan_slices(Planner& planner) {
  const Call& call = planner.call();
  const AroundAxis data = around_axis(call.inputs[0].shape, axis_of(call));
  Dispatch& dispatch = copy_slices(planner, "gather/slices.wgsl", data.inner);
  dispatch.checks_indices = true;
  dispatch.reads("indices", planner.input(1))
      .set("INT64", call.inputs[1].dtype == DType::int64)
      .uniform("axis_size", data.size);
}

void plan_tuples(Planner& planner) {
  const Tuples tuples = tuples_of(planner.call());
  read_tuples(copy_slices(planner, "gather/tuples.wgsl", tuples.slice), planner.input(1), tuples);
}

}  // namespace

Dispatch& copy_slices(Planner& planner, std::string shader, Int slice) {
  const Int slice_bytes = slice * static_cast<Int>(size_of(planner.input(0).dtype));
  const Int unit = std::gcd(slice_bytes, Int{4});
  const DType bits = bits_dtype(static_cast<std::size_t>(unit));
  const Int length = slice_bytes / unit;
  return dispatch_runs(planner, std::move(shader), planner.input(0).as(bits),
                       planner.output().as(bits), {.length = length, .aligned = length % 4 == 0});
}

void read_tuples(Dispatch& dispatch, const Slot& indices, const Tuples& tuples) {
  dispatch.checks_indices = true;
  if (!tuples.sizes.empty()) dispatch.reads("indices", indices);
  dispatch.set("LENGTH", std::ssize(tuples.sizes))
      .set("INT64", indices.dtype == DType::int64)
      .uniform("tuples_per_batch", tuples.per_batch)
      .uniforms_for("size", tuples.sizes);
}

Variant slices_variant() { return runs_variant(plan_slices); }
Variant tuples_variant() { return runs_variant(plan_tuples); }

}  // namespace wgk::gather
