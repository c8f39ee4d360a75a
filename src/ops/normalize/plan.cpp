#include <algorithm>

#include "core/dtype.h"
#include "core/planner.h"
#include "core/text.h"
#include "ops/normalize/team.h"
#include "shader/lib/broadcast.h"

namespace wgk::normalize {
namespace {

/// What a thread reads to pay for its part in the two folds, and the most quads its registers hold.
constexpr Int kBestBytes = 64;
constexpr Int kMostQuads = 8;
/// In a workgroup, unless one team needs more. Larger ones were slower on an H100.
constexpr Int kFewestThreads = 128;
constexpr Int kThreads = 256;
/// Threads for each core that keep its memory requests flowing.
constexpr Int kThreadsToFill = 512;
/// Neighbouring lines of a middle axis that fill a memory sector, and a whole request.
constexpr Int kFewestLanes = 8;
constexpr Int kBestLanes = 32;
/// In halves.
constexpr Int kCacheLine = 64;

/// A team of `members` threads takes one line.
struct Teams {
  Int threads = 0;
  Int members = 0;
};

Int quads_in_line(const AroundAxis& lines) { return ceil_div(lines.size, 4); }

bool is_aligned(const AroundAxis& lines) { return lines.inner == 1 && lines.size % 4 == 0; }

/// So that one load of a team covers whole cache lines.
Int members_to_merge_reads(const AroundAxis& lines, DType dtype) {
  if (lines.inner > 1) return 1;
  if (lines.size % 4 != 0) return 16;
  return dtype == DType::float32 ? 16 : 8;
}

Teams teams_by_rule(const AroundAxis& lines, DType dtype, const Capabilities& device) {
  const Int most_threads = std::min<Int>(floor_pow2(device.limits.workgroup_size), 1024);
  const Int lanes = std::min(ceil_pow2(lines.inner), kFewestLanes);
  const Int quads = quads_in_line(lines);
  // Single elements take a word each.
  const Int best_quads =
      kBestBytes / 4 / (is_aligned(lines) ? static_cast<Int>(size_of(dtype)) : 4);
  const Int by_work = std::max(std::min(ceil_pow2(ceil_div(quads, best_quads)), kThreads / lanes),
                               ceil_pow2(ceil_div(quads, kMostQuads)));
  const Int to_fill = floor_pow2(device.cores() * kThreadsToFill / (lines.outer * lines.inner));
  const Int to_merge_reads = members_to_merge_reads(lines, dtype);
  const Int members = std::min({std::max({by_work, std::min(to_fill, kThreads), to_merge_reads}),
                                ceil_pow2(quads), most_threads / lanes});
  const bool wide = members * std::min(ceil_pow2(lines.inner), kBestLanes) > kThreads;
  const bool narrow = lines.inner == 1 && members <= kFewestThreads;
  return {.threads = narrow ? kFewestThreads : (wide ? most_threads : kThreads),
          .members = members};
}

/// Whether the input has the shape of the first one's last axes, and covers whole lines.
bool repeats_by_lines(const Call& call, std::size_t input, Int line_size) {
  Shape shape = call.inputs[input].shape;
  while (!shape.empty() && shape.front() == 1) shape.erase(shape.begin());
  return count(shape) >= line_size &&
         std::equal(shape.rbegin(), shape.rend(), call.inputs[0].shape.rbegin());
}

bool all_repeat_by_lines(const Call& call, Int line_size) {
  for (std::size_t i = 1; i < call.inputs.size(); ++i) {
    if (!repeats_by_lines(call, i, line_size)) return false;
  }
  return true;
}

Verdict judge_registers(const Call& call, const Capabilities& device) {
  const AroundAxis lines = describe(call).lines;
  const Teams teams = teams_by_rule(lines, call.inputs[0].dtype, device);
  const Int share = ceil_div(quads_in_line(lines), teams.members);
  if (share > kMostQuads) return Verdict::cannot("lines are too long");
  if (!all_repeat_by_lines(call, lines.size)) {
    return Verdict::cannot("an input does not repeat line by line");
  }
  // Each single element needs its own address and mask, and the registers then spill.
  const bool spills = !is_aligned(lines) && teams.threads > kThreads && share > kMostQuads / 2;
  return spills ? Verdict::could("too many single elements for each thread") : Verdict::should();
}

/// Few values, since each is another pipeline. Models' widths are often three times a power of two.
Int quads_to_hold(Int share, Access access) {
  const Int power = ceil_pow2(share);
  return access == Access::vec4 && 4 * share <= 3 * power ? power / 4 * 3 : power;
}

/// One dispatch over all the lines. It binds the inputs that its outputs need as x0, x1 and so on.
class Pass {
 public:
  Pass(Planner& planner, const Normalization& n, bool streams)
      : planner_(&planner),
        n_(&n),
        access_(is_aligned(n.lines) ? Access::vec4 : Access::scattered) {
    const Teams rule = teams_by_rule(n.lines, planner.input(0).dtype, planner.device());
    const Int threads = planner.tunable("WORKGROUP_SIZE", rule.threads);
    const Int members = planner.tunable("MEMBERS", std::min(rule.members, threads));
    require(members <= threads, "MEMBERS exceeds WORKGROUP_SIZE");
    const Int share = ceil_div(quads_in_line(n.lines), members);
    const Int quads = streams ? planner.tunable("QUADS", 2) : quads_to_hold(share, access_);
    require(quads <= 2 * kMostQuads, "a line does not fit in the registers of MEMBERS threads");
    require_few_turns(share / quads, planner.device());

    const bool leads = n.lines.inner == 1 && access_ != Access::vec4 && n.lines.size >= kCacheLine;
    const Int most_lead = leads ? kCacheLine - 1 : 0;
    const Int lines = n.lines.outer * n.lines.inner;
    dispatch_ =
        &planner.dispatch("normalize/lines.wgsl", threads, ceil_div(lines, threads / members));
    add_teams(*dispatch_, members);
    dispatch_->set("SOFTMAX", n.is_softmax())
        .set("LOG", n.method == Method::log_softmax)
        .set("CENTRED", n.method != Method::root_mean_square)
        .set("QUADS", quads)
        .set("STREAMS", streams)
        .set("ALIGNED", access_ == Access::vec4)
        .set("STRIDED", n.lines.inner > 1)
        .set("ADDENDS", std::ssize(n.addends))
        .uniform("members_log2", log2_of(members))
        .uniform("teams", threads / members)
        .uniform("teams_log2", log2_of(threads / members))
        .uniform("share", share)
        .uniform("lead_mask", most_lead)
        .uniform("whole_quads", (n.lines.size - most_lead) / (4 * members * quads) * quads)
        .uniform("lines", lines)
        .uniform("size", n.lines.size)
        .uniform("inner", n.lines.inner)
        .uniform_real("epsilon", n.epsilon);
  }

  void finish(bool values, bool statistics) {
    const std::size_t outputs = planner_->call().outputs.size();
    std::vector<std::size_t> inputs{0};
    inputs.insert(inputs.end(), n_->addends.begin(), n_->addends.end());
    if (values && n_->scale) inputs.push_back(*n_->scale);
    if (values && n_->shift) inputs.push_back(*n_->shift);
    add_inputs(inputs);
    dispatch_->set("SHIFT", n_->shift.has_value());
    add_output("y", 0, values, access_);
    add_output("sum", kSumOutput, values && outputs > kSumOutput, access_);
    add_output("mean", kMeanOutput, statistics && outputs > kMeanOutput, Access::element);
    add_output("inverse", kInverseOutput, statistics && outputs > kInverseOutput, Access::element);
  }

 private:
  void add_inputs(const std::vector<std::size_t>& inputs) {
    const Call& call = planner_->call();
    const bool repeats = all_repeat_by_lines(call, n_->lines.size);
    std::vector<TensorType> types;
    bool wraps = false;
    for (const std::size_t input : inputs) {
      const std::string name = text("x{}", types.size());
      types.push_back(call.inputs[input]);
      dispatch_
          ->reads(name, planner_->input(input), repeats || input == 0 ? access_ : Access::scattered)
          .uniform(name + "_lines", types.back().size() / n_->lines.size);
      wraps |= types.back().size() > n_->lines.size && types.back().size() < types[0].size();
    }
    dispatch_->set("WRAPS", repeats && wraps);
    const Int all_but_first = (Int{1} << inputs.size()) - 2;
    set_broadcasts(*dispatch_, broadcast_walk(types, types[0].shape), repeats ? 0 : all_but_first);
  }

  void add_output(const std::string& name, std::size_t index, bool wanted, Access access) {
    dispatch_->set("WRITES_" + name, wanted);
    if (wanted) dispatch_->writes(name, planner_->output(index), access);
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
  const bool apart = bindings > limits.storage_bindings && call.outputs.size() > kMeanOutput;
  const Normalization n = describe(call);
  Pass(planner, n, streams).finish(true, !apart);
  if (apart) Pass(planner, n, streams).finish(false, true);
}

}  // namespace

std::vector<Variant> variants() {
  const Tunable threads{.name = "WORKGROUP_SIZE", .values = {32, 64, 128, 256, 512, 1024}};
  const Tunable members{.name = "MEMBERS", .values = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024}};
  return {
      {.name = "registers",
       .summary = "a team of threads holds each line in registers, so memory is read once",
       .tunables = {threads, members},
       .judge = judge_registers,
       .plan = [](Planner& planner) { plan(planner, false); }},
      {.name = "stream",
       .summary = "a team of threads reads each line two or three times, so it may have any length",
       .tunables = {threads, members, {.name = "QUADS", .values = {1, 2, 4}}},
       .judge = [](const Call&, const Capabilities&) { return Verdict::should(); },
       .plan = [](Planner& planner) { plan(planner, true); }}};
}

}  // namespace wgk::normalize
