#include <algorithm>
#include <utility>

#include "core/dtype.h"
#include "core/planner.h"
#include "core/text.h"
#include "ops/normalize/row_reduce.h"
#include "shader/lib/broadcast.h"

namespace wgk::normalize {
namespace {

/// What a thread reads to pay for its part in the two reductions, and the most vec4s its registers
/// hold.
constexpr Int kBestBytes = 64;
constexpr Int kMostVec4s = 8;
/// In a workgroup, unless one row needs more. Larger ones were slower on an H100.
constexpr Int kFewestThreads = 128;
constexpr Int kThreads = 256;
/// Threads for each core that keep its memory requests flowing.
constexpr Int kThreadsToFill = 512;
/// Neighbouring rows of a middle axis that fill a memory sector, and a whole request.
constexpr Int kFewestNeighbours = 8;
constexpr Int kBestNeighbours = 32;
/// In halves.
constexpr Int kCacheLine = 64;

struct Threading {
  Int threads = 0;
  Int threads_per_row = 0;
};

Int vec4s_in_row(const AroundAxis& rows) { return ceil_div(rows.size, 4); }

bool is_aligned(const AroundAxis& rows) { return rows.inner == 1 && rows.size % 4 == 0; }

/// So that one load by each of a row's threads covers whole cache lines.
Int threads_to_merge_reads(const AroundAxis& rows, DType dtype) {
  if (rows.inner > 1) return 1;
  if (rows.size % 4 != 0) return 16;
  return dtype == DType::float32 ? 16 : 8;
}

Threading threading_by_rule(const AroundAxis& rows, DType dtype, const Capabilities& device) {
  const Int most_threads = std::min<Int>(floor_pow2(device.limits.workgroup_size), 1024);
  const Int neighbours = std::min(ceil_pow2(rows.inner), kFewestNeighbours);
  const Int vec4s = vec4s_in_row(rows);
  // Single elements take a word each.
  const Int best_vec4s = kBestBytes / 4 / (is_aligned(rows) ? static_cast<Int>(size_of(dtype)) : 4);
  const Int by_work =
      std::max(std::min(ceil_pow2(ceil_div(vec4s, best_vec4s)), kThreads / neighbours),
               ceil_pow2(ceil_div(vec4s, kMostVec4s)));
  const Int to_fill = floor_pow2(device.cores() * kThreadsToFill / (rows.outer * rows.inner));
  const Int to_merge_reads = threads_to_merge_reads(rows, dtype);
  const Int threads_per_row =
      std::min({std::max({by_work, std::min(to_fill, kThreads), to_merge_reads}), ceil_pow2(vec4s),
                most_threads / neighbours});
  const bool wide = threads_per_row * std::min(ceil_pow2(rows.inner), kBestNeighbours) > kThreads;
  const bool narrow = rows.inner == 1 && threads_per_row <= kFewestThreads;
  return {.threads = narrow ? kFewestThreads : (wide ? most_threads : kThreads),
          .threads_per_row = threads_per_row};
}

/// Whether the input has the shape of the first one's last axes, and covers whole rows.
bool repeats_by_rows(const Call& call, std::size_t input, Int row_size) {
  Shape shape = call.inputs[input].shape;
  while (!shape.empty() && shape.front() == 1) shape.erase(shape.begin());
  return count(shape) >= row_size &&
         std::equal(shape.rbegin(), shape.rend(), call.inputs[0].shape.rbegin());
}

bool all_repeat_by_rows(const Call& call, Int row_size) {
  if (call.has("is_inner_broadcast")) return true;
  for (std::size_t i = 1; i < call.inputs.size(); ++i) {
    if (!repeats_by_rows(call, i, row_size)) return false;
  }
  return true;
}

Verdict judge_registers(const Call& call, const Capabilities& device) {
  const AroundAxis rows = describe(call).rows;
  const Threading threading = threading_by_rule(rows, call.inputs[0].dtype, device);
  const Int share = ceil_div(vec4s_in_row(rows), threading.threads_per_row);
  if (share > kMostVec4s) return Verdict::cannot("rows are too long");
  if (!all_repeat_by_rows(call, rows.size)) {
    return Verdict::cannot("an input does not repeat row by row");
  }
  // Each single element needs its own address and mask, and the registers then spill.
  const bool spills = !is_aligned(rows) && threading.threads > kThreads && share > kMostVec4s / 2;
  return spills ? Verdict::could("too many single elements for each thread") : Verdict::should();
}

/// Few values, since each is another pipeline. Models' widths are often three times a power of two.
Int vec4s_to_hold(Int share, Access access) {
  const Int power = ceil_pow2(share);
  return access == Access::vec4 && 4 * share <= 3 * power ? power / 4 * 3 : power;
}

/// One dispatch over all the rows. It binds the inputs that its outputs need as x0, x1 and so on.
class Pass {
 public:
  Pass(Planner& planner, const Normalization& n, bool streams)
      : planner_(&planner), n_(&n), access_(is_aligned(n.rows) ? Access::vec4 : Access::scattered) {
    const Threading rule = threading_by_rule(n.rows, planner.input(0).dtype, planner.device());
    const Int threads = planner.tunable("WORKGROUP_SIZE", rule.threads);
    const Int threads_per_row = planner.tunable("MEMBERS", std::min(rule.threads_per_row, threads));
    require(threads_per_row <= threads, "MEMBERS exceeds WORKGROUP_SIZE");
    const Int share = ceil_div(vec4s_in_row(n.rows), threads_per_row);
    const Int vec4s = streams ? planner.tunable("QUADS", 2) : vec4s_to_hold(share, access_);
    require(vec4s <= 2 * kMostVec4s, "a row does not fit in the registers of MEMBERS threads");
    require_few_iterations(share / vec4s, planner.device());

    const bool leads = n.rows.inner == 1 && access_ != Access::vec4 && n.rows.size >= kCacheLine;
    const Int most_lead = leads ? kCacheLine - 1 : 0;
    const Int rows = n.rows.outer * n.rows.inner;
    dispatch_ = &planner.dispatch("normalize/rows.wgsl", threads,
                                  ceil_div(rows, threads / threads_per_row));
    add_row_reduce(*dispatch_, threads_per_row, n.method == Method::log_softmax ? 3 : 2);
    dispatch_
        ->set("METHOD", n.is_softmax() ? "normalize/softmax.wgsl" : "normalize/layer_norm.wgsl")
        .set("SOFTMAX", n.is_softmax())
        .set("ONLINE", streams && n.method == Method::softmax)
        .set("LOG", n.method == Method::log_softmax)
        .set("SUBTRACTS", n.method <= Method::layer)
        .set("NORM", n.is_norm() ? planner.call().integer("p") : 0)
        .set("VEC4S", vec4s)
        .set("STREAMS", streams)
        .set("ALIGNED", access_ == Access::vec4)
        .set("STRIDED", n.rows.inner > 1)
        .set("ADDENDS", std::ssize(n.addends))
        .uniform("threads_per_row_log2", log2_of(threads_per_row))
        .uniform("rows_per_group", threads / threads_per_row)
        .uniform("rows_per_group_log2", log2_of(threads / threads_per_row))
        .uniform("share", share)
        .uniform("lead_mask", most_lead)
        .uniform("whole_vec4s", (n.rows.size - most_lead) / (4 * threads_per_row * vec4s) * vec4s)
        .uniform("rows", rows)
        .uniform("size", n.rows.size)
        .uniform("inner", n.rows.inner)
        .uniform_real("epsilon", n.epsilon);
  }

  void finish(bool values, bool statistics) {
    std::vector<std::size_t> inputs{0};
    inputs.insert(inputs.end(), n_->addends.begin(), n_->addends.end());
    for (const auto& [name, input] :
         {std::pair("SCALE", n_->scale), std::pair("SHIFT", n_->shift)}) {
      dispatch_->set(name, values && input ? std::ssize(inputs) : 0);
      if (values && input) inputs.push_back(*input);
    }
    add_inputs(inputs);
    add_output("y", values, 0, access_);
    add_output("sum", values, n_->sum, access_);
    add_output("mean", statistics, n_->mean, Access::element);
    add_output("inverse", statistics, n_->inverse_deviation, Access::element);
  }

 private:
  void add_inputs(const std::vector<std::size_t>& inputs) {
    const Call& call = planner_->call();
    const bool repeats = all_repeat_by_rows(call, n_->rows.size);
    std::vector<TensorType> types;
    std::vector<Int> broadcasts;
    bool wraps = false;
    for (const std::size_t input : inputs) {
      const std::string name = text("x{}", types.size());
      if (!repeats && input > 0) broadcasts.push_back(std::ssize(types));
      types.push_back(call.inputs[input]);
      dispatch_
          ->reads(name, planner_->input(input), repeats || input == 0 ? access_ : Access::scattered)
          .uniform(name + "_rows", types.back().size() / n_->rows.size);
      wraps |= types.back().size() > n_->rows.size && types.back().size() < types[0].size();
    }
    dispatch_->set("WRAPS", repeats && wraps);
    dispatch_->set("REPEATS", n_->addend_repeats > 1).uniform("repeats", n_->addend_repeats);
    if (n_->addend_repeats > 0) types[1] = types[0];
    set_broadcasts(*dispatch_, broadcast_walk(types, types[0].shape), broadcasts);
  }

  void add_output(const std::string& name, bool in_this_pass, std::optional<std::size_t> index,
                  Access access) {
    dispatch_->set("WRITES." + name, in_this_pass && index);
    if (in_this_pass && index) dispatch_->writes(name, planner_->output(*index), access);
  }

  Planner* planner_;
  const Normalization* n_;
  Access access_;
  Dispatch* dispatch_ = nullptr;
};

void plan(Planner& planner, bool streams) {
  const Call& call = planner.call();
  const Limits& limits = planner.device().limits;
  Int bindings = 0;
  for (const TensorType& type : call.inputs) bindings += segment_count(type.bytes(), limits);
  for (const TensorType& type : call.outputs) bindings += segment_count(type.bytes(), limits);
  const bool apart = bindings > limits.storage_bindings && call.outputs.size() > 1;
  const Normalization n = describe(call);
  Pass(planner, n, streams).finish(true, !apart);
  if (apart) Pass(planner, n, streams).finish(false, true);
}

}  // namespace

std::vector<Variant> variants() {
  const Tunable threads{.name = "WORKGROUP_SIZE", .values = {32, 64, 128, 256, 512, 1024}};
  const Tunable threads_per_row{.name = "MEMBERS",
                                .values = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024}};
  return {{.name = "registers",
           .summary = "some threads hold each row in registers, so memory is read once",
           .tunables = {threads, threads_per_row},
           .judge = judge_registers,
           .plan = [](Planner& planner) { plan(planner, false); }},
          {.name = "stream",
           .summary = "some threads read each row two or three times, so it may have any length",
           .tunables = {threads, threads_per_row, {.name = "QUADS", .values = {1, 2, 4}}},
           .plan = [](Planner& planner) { plan(planner, true); }}};
}

}  // namespace wgk::normalize
