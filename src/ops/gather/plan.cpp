#include <utility>

#include "core/dtype.h"
#include "core/planner.h"
#include "ops/gather/gather.h"

namespace wgk::gather {
namespace {

/// A strip is this many vec4s wide.
constexpr Int kStripVec4s = 32;

enum class Order : std::uint8_t { strips, coalesced, vec4s };

AroundAxis output_around_axis(const Call& call) {
  return around_axis(call.outputs[0].shape, axis_of(call));
}

void plan(Planner& planner, Order order) {
  const Call& call = planner.call();
  const Int threads = planner.tunable("WORKGROUP_SIZE", 256);
  const AroundAxis output = output_around_axis(call);
  const Int bands = ceil_div(output.size, threads / kStripVec4s);
  const Int strips = ceil_div(output.inner, kStripVec4s * 4);
  const Int groups = order == Order::strips ? output.outer * bands * strips
                                            : ceil_div(planner.output().size(), threads * 4);
  const DType bits = bits_dtype(size_of(call.inputs[0].dtype));
  const Access access = vec4_if(order != Order::coalesced);

  Dispatch& dispatch = planner.dispatch("gather/gather_elements.wgsl", threads, groups);
  describe_origins(dispatch, call);
  dispatch.reads("data", planner.input(0).as(bits))
      .reads("indices", planner.input(1), access)
      .writes("y", planner.output().as(bits), access)
      .set("COALESCED", order == Order::coalesced)
      .set("STRIP_VEC4S", order == Order::strips ? kStripVec4s : 0);
  if (order == Order::strips) {
    dispatch.uniform("rows", output.size)
        .uniform("inner", output.inner)
        .uniform("bands", bands)
        .uniform("strips", strips);
  }
}

Verdict judge_strips(const Call& call, const Capabilities& /*device*/) {
  const AroundAxis output = output_around_axis(call);
  if (output.inner < 4) return Verdict::cannot("the axes after `axis` do not hold a vec4");
  return ceil_div(output.inner, kStripVec4s * 4) >= 8 && output.size >= 8
             ? Verdict::should()
             : Verdict::could("in memory order, a workgroup already spans several rows");
}

Verdict judge_coalesced(const Call& call, const Capabilities& /*device*/) {
  return size_of(call.inputs[0].dtype) >= 4 ? Verdict::should()
                                            : Verdict::cannot("elements are smaller than a word");
}

}  // namespace

void describe_origins(Dispatch& dispatch, const Call& call) {
  const Shape& data = call.inputs[0].shape;
  Shape strides = strides_of(data);
  const Int axis_stride = std::exchange(strides[axis_of(call)], 0);
  Walk walk = simplify({.sizes = call.inputs[1].shape, .strides = {strides}});
  if (walk.sizes.empty()) walk = {.sizes = {1}, .strides = {{0}}};
  dispatch.checks_indices = true;
  dispatch.set("RANK", std::ssize(walk.sizes))
      .set("INT64", call.inputs[1].dtype == DType::int64)
      .uniform("axis_size", data[axis_of(call)])
      .uniform("axis_stride", axis_stride)
      .uniforms_for("size", walk.sizes)
      .uniforms_for("stride", walk.strides[0]);
}

std::vector<Variant> variants() {
  const Tunable threads{.name = "WORKGROUP_SIZE", .values = {64, 128, 256, 512, 1024}};
  return {{.name = "strips",
           .summary = "down narrow strips of a leading axis, so that the data is reused from cache",
           .tunables = {threads},
           .judge = judge_strips,
           .plan = [](Planner& planner) { plan(planner, Order::strips); }},
          {.name = "spread",
           .summary = "neighbouring threads take neighbouring elements",
           .tunables = {threads},
           .judge = judge_coalesced,
           .plan = [](Planner& planner) { plan(planner, Order::coalesced); }},
          {.name = "quads",
           .summary = "each thread takes four elements in a row, and writes them at once",
           .tunables = {threads},
           .plan = [](Planner& planner) { plan(planner, Order::vec4s); }}};
}

}  // namespace wgk::gather
