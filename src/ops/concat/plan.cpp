#include <algorithm>
#include <numeric>

#include "core/dtype.h"
#include "core/planner.h"
#include "core/text.h"
#include "ops/concat/concat.h"

namespace wgk::concat {
namespace {

/// Each thread searches the inputs in turn, so past this many a second dispatch is cheaper.
constexpr std::size_t kMostInputsPerDispatch = 64;

using Batch = std::vector<std::size_t>;

/// The inputs that hold anything, in runs that one shader can bind.
std::vector<Batch> batches_of(const Call& call, const Limits& limits) {
  const Int room = limits.storage_bindings - segment_count(call.outputs[0].bytes(), limits);
  std::vector<Batch> batches;
  Int used = 0;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i].size() == 0) continue;
    const Int segments = segment_count(call.inputs[i].bytes(), limits);
    if (batches.empty() || used + segments > room ||
        batches.back().size() == kMostInputsPerDispatch) {
      batches.emplace_back();
      used = 0;
    }
    batches.back().push_back(i);
    used += segments;
  }
  return batches;
}

/// The largest power of two, up to 16, that divides every input's bytes in a row.
Int common_bytes(const Call& call) {
  Int common = 16;
  for (const Int bytes : row_bytes(call)) common = std::gcd(common, bytes);
  return common;
}

void plan(Planner& planner, Access reads, Access writes, bool as_words = false) {
  const Call& call = planner.call();
  const Int threads = planner.tunable("WORKGROUP_SIZE", 256);
  const Int unit = std::min<Int>(common_bytes(call), 4);
  const DType bits = bits_dtype(static_cast<std::size_t>(as_words ? 4 : unit));
  const Int per_thread = (writes == Access::vec4 ? 4 : 1) * (as_words ? 4 / unit : 1);
  const std::vector<Int> bytes = row_bytes(call);
  const Int y_width = std::reduce(bytes.begin(), bytes.end()) / unit;
  const Int rows = planner.output().bytes / unit / y_width;

  Int first_column = 0;
  for (const Batch& batch : batches_of(call, planner.device().limits)) {
    std::vector<Int> starts{0};
    for (const std::size_t input : batch) starts.push_back(starts.back() + bytes[input] / unit);
    const Int size = rows * starts.back();
    Dispatch& dispatch = planner.dispatch(as_words ? "concat/words.wgsl" : "concat/concat.wgsl",
                                          threads, ceil_div(size, threads * per_thread));
    for (std::size_t i = 0; i < batch.size(); ++i) {
      dispatch.reads(text("x{}", i), planner.input(batch[i]).as(bits), reads);
    }
    dispatch.writes("y", planner.output().as(bits), writes)
        .set("INPUTS", std::ssize(batch))
        .set("PER_WORD", 4 / unit)
        .set("READS_VEC4S", reads == Access::vec4)
        .set("WRITES_VEC4S", writes == Access::vec4)
        .uniform("size", size)
        .uniform("y_width", y_width)
        .uniform("first_column", first_column)
        .uniforms_for("start", starts);
    first_column += starts.back();
  }
}

Verdict judge_packed(const Call& call, const Capabilities& device) {
  return batches_of(call, device.limits).size() == 1
             ? Verdict::should()
             : Verdict::cannot("there are more inputs than one shader can bind");
}

Verdict judge_words(const Call& call, const Capabilities& device) {
  if (common_bytes(call) >= 4) return Verdict::cannot("every row holds whole words");
  if (std::ranges::any_of(row_bytes(call), [](Int bytes) { return bytes > 0 && bytes < 16; })) {
    return Verdict::cannot("an input's row is shorter than 16 bytes");
  }
  return judge_packed(call, device);
}

}  // namespace

std::vector<Variant> variants() {
  const Tunable threads{.name = "WORKGROUP_SIZE", .values = {64, 128, 256, 512, 1024}};
  return {{.name = "aligned",
           .summary = "one 16-byte load and store for each thread",
           .tunables = {threads},
           .judge =
               [](const Call& call, const Capabilities&) {
                 return common_bytes(call) == 16
                            ? Verdict::should()
                            : Verdict::cannot("an input's row is not a multiple of 16 bytes");
               },
           .plan = [](Planner& planner) { plan(planner, Access::vec4, Access::vec4); }},
          {.name = "words",
           .summary = "rows that end within a word: each thread shifts 16 bytes into place",
           .tunables = {threads},
           .judge = judge_words,
           .plan = [](Planner& planner) { plan(planner, Access::element, Access::vec4, true); }},
          {.name = "packed",
           .summary = "any widths: each thread collects four units and stores them at once",
           .tunables = {threads},
           .judge = judge_packed,
           .plan = [](Planner& planner) { plan(planner, Access::element, Access::vec4); }},
          {.name = "single",
           .summary = "any widths and any number of inputs: one unit for each thread",
           .tunables = {threads},
           .plan = [](Planner& planner) { plan(planner, Access::element, Access::element); }}};
}

}  // namespace wgk::concat
