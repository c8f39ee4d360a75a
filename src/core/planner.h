#pragma once

#include <string_view>
#include <vector>

#include "core/op.h"
#include "core/plan.h"

namespace wgk {

/// The most scratch memory that the rules spend on splitting work to fill a device.
constexpr Int kMaxSplitScratch = 64 * kMiB;

/// What a variant writes its plan with.
class Planner {
 public:
  Planner(const Call& call, const Capabilities& device, const Variant& variant,
          const Tunables& forced);

  [[nodiscard]] const Call& call() const { return *call_; }
  [[nodiscard]] const Capabilities& device() const { return *device_; }

  /// The value that the user or the tuner forced, else `by_rule`.
  Int tunable(std::string_view name, Int by_rule);

  [[nodiscard]] Slot input(std::size_t index) const;
  [[nodiscard]] Slot output(std::size_t index = 0) const;
  /// Memory for this call alone. It starts out holding anything.
  Slot scratch(DType dtype, Int size);

  /// The reference holds until the next dispatch is added.
  Dispatch& dispatch(std::string shader, Int threads, Int groups);

  /// Checks the plan against the device's limits, and hands it over.
  Plan finish() &&;

 private:
  const Call* call_;
  const Capabilities* device_;
  const Variant* variant_;
  const Tunables* forced_;
  Plan plan_;
};

/// Ends planning where the tunables do not go together, or do not fit the device.
void require(bool condition, std::string_view what);

/// Throws ErrorKind::unsupported where `choice`, or every variant, cannot run the call here.
Plan make_plan(const Call& call, const Capabilities& device, const Choice& choice = {});

/// The variant's own verdict, lowered to `cannot` where its plan would break a device limit.
Verdict assess(const Variant& variant, const Call& call, const Capabilities& device);

/// Refuses a tensor that no buffer of the device can hold.
void check_fits(const TensorType& type, const Limits& limits);

/// A tensor larger than one binding is bound as several segments of this many bytes.
Int segment_bytes(const Limits& limits);
Int segment_count(Int bytes, const Limits& limits);

}  // namespace wgk
