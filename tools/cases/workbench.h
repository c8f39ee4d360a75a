#pragma once

#include <string>
#include <vector>

#include "cases/case_file.h"
#include "cases/expectation.h"
#include "cases/report.h"
#include "runtime/engine.h"

namespace wgk {

/// Checks a case's call against its contract, without making its data, unless that decides
/// the size of an output.
Call call_of(const Case& source);

/// The same without any data: where that decides a size, the size is 0.
Call uncounted_call_of(const Case& source);

/// What the call's results are compared with.
Judge judge_of(const Case& source, const Call& call);

/// Refuses a case whose tensors are too large, or that has more outputs than the call.
void check_against_call(const Case& source, const Call& call);

/// Says which output the case expects with another dtype or shape. Empty where none.
std::string wrong_output_type(const Case& source, const Call& call);

/// Values for `call.inputs`.
std::vector<Array> inputs_of(const Case& source, const Call& call);

/// One case on one engine, with its data made once for any number of plans.
class Workbench {
 public:
  enum class Scrutiny : std::uint8_t {
    whole,
    /// Where the whole reference would take many seconds, it computes a sample of the elements.
    spots_if_large,
  };

  Workbench(Engine& engine, const Case& source, Call call, Scrutiny scrutiny);

  /// Runs the call into poisoned and guarded memory, and says how its results fall short.
  /// Empty where they are right.
  std::string check(const Choice& choice);

  /// What the last check found.
  [[nodiscard]] const std::vector<Array>& results() const { return results_; }
  /// 0 where every element is checked.
  [[nodiscard]] Int spots() const;

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] const std::vector<Value>& inputs() const { return inputs_; }

 private:
  Engine* engine_;
  Call call_;
  std::vector<Value> inputs_;
  std::vector<Expectation> expected_;
  std::vector<Array> results_;
};

}  // namespace wgk
