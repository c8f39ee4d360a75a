#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "core/op.h"
#include "core/plan.h"

namespace wgk {

/// The most scratch memory that the rules spend on splitting work to fill a device.
constexpr Int kMaxSplitScratch = 64 * kMiB;

/// Plans a call where the caller has left the choice open. An empty one stands for the rules.
using PlanSource = std::function<Plan(const Call&, const Capabilities&)>;

/// What a variant writes its plan with.
class Planner {
 public:
  Planner(const Call& call, const Capabilities& device, const Variant& variant,
          const Tunables& forced, const PlanSource& inner_plans);

  [[nodiscard]] const Call& call() const { return *call_; }
  [[nodiscard]] const Capabilities& device() const { return *device_; }

  /// The value that the user or the tuner forced, else `by_rule`.
  Int tunable(std::string_view name, Int by_rule);
  /// Whether any was forced.
  [[nodiscard]] bool is_tuned() const { return !forced_->empty(); }

  [[nodiscard]] Slot input(std::size_t index) const;
  [[nodiscard]] Slot output(std::size_t index = 0) const;
  [[nodiscard]] ShapedSlot shaped_input(std::size_t index) const;
  /// Memory for this call alone. It starts out holding anything.
  Slot scratch(DType dtype, Int size);

  /// The reference holds until the next dispatch is added.
  Dispatch& dispatch(std::string shader, Int threads, Int groups);

  /// Adds the dispatches of another call, on these slots. ops/compose.h is the short way to it.
  void include(const Call& inner, std::span<const Slot> inputs, std::span<const Slot> outputs);

  /// Checks the plan against the device's limits, and hands it over.
  Plan finish() &&;

 private:
  const Call* call_;
  const Capabilities* device_;
  const Variant* variant_;
  const Tunables* forced_;
  const PlanSource* inner_plans_;
  Plan plan_;
  /// Included calls run one after another, so they share these scratch buffers.
  std::vector<std::size_t> inner_scratch_;
};

/// Ends planning where the tunables do not go together, or do not fit the device.
void require(bool condition, std::string_view what);

/// Throws ErrorKind::unsupported where `choice`, or every variant, cannot run the call here.
/// `inner_plans` plans the calls that its variant includes.
Plan make_plan(const Call& call, const Capabilities& device, const Choice& choice = {},
               const PlanSource& inner_plans = {});

/// The variant's own verdict, lowered to `cannot` where its plan would break a device limit.
Verdict assess(const Variant& variant, const Call& call, const Capabilities& device);

/// Refuses a tensor that no buffer of the device can hold.
void check_fits(const TensorType& type, const Limits& limits);

/// A tensor larger than one binding is bound as several segments of this many bytes.
Int segment_bytes(const Limits& limits);
Int segment_count(Int bytes, const Limits& limits);

}  // namespace wgk
