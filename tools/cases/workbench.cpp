#include "cases/workbench.h"

#include <algorithm>
#include <deque>

#include "cases/data.h"
#include "core/dtype.h"
#include "core/parallel.h"
#include "core/text.h"
#include "ops/registry.h"

namespace wgk {
namespace {

/// Some seconds of the reference on one core.
constexpr double kMostWholeFlops = 0x1p32;
constexpr Int kSpots = 8192;

Expectation spot_expectation(const Call& call, Arrays inputs) {
  const TensorType& output = call.outputs[0];
  Expectation spots{.values = Array({.dtype = output.dtype, .shape = {kSpots}})};
  for (std::uint64_t i = 0; i < kSpots; ++i) {
    spots.positions.push_back(Int(random_bits(0, i) % std::uint64_t(output.size())));
  }
  spots.positions.front() = 0;
  spots.positions.back() = output.size() - 1;
  parallel_for(kSpots, kMiB, [&](Int begin, Int end) {
    for (Int i = begin; i < end; ++i) {
      spots.values.set_real(i,
                            call.op->reference_at(call, inputs, spots.positions[std::size_t(i)]));
    }
  });
  return spots;
}

std::vector<Expectation> from_reference(const Call& call, Arrays inputs,
                                        Workbench::Scrutiny scrutiny) {
  std::vector<Expectation> all;
  if (scrutiny == Workbench::Scrutiny::spots_if_large && call.op->reference_at != nullptr &&
      is_float(call.outputs[0].dtype) && call.op->flops(call) > kMostWholeFlops) {
    all.push_back(spot_expectation(call, inputs));
    return all;
  }
  for (Array& output : evaluate(call, inputs)) all.push_back({.values = std::move(output)});
  return all;
}

/// Each of the two bounds comes from the output, or else from the case.
std::optional<Tolerance> stated_tolerance(const Case& source, const CaseTensor* output) {
  const auto bound = [&](std::string_view key) -> std::optional<double> {
    std::optional<Field> stated = output != nullptr ? output->field.find(key) : std::nullopt;
    if (!stated) stated = source.field->find(key);
    if (stated && stated->number() < 0) stated->unexpected("0 or more");
    return stated ? std::optional(stated->number()) : std::nullopt;
  };
  const std::optional<double> absolute = bound("tolerance");
  const std::optional<double> relative = bound("relTolerance");
  if (!absolute && !relative) return std::nullopt;
  return Tolerance{.absolute = absolute.value_or(0), .relative = relative.value_or(0)};
}

bool has_data(const std::optional<CaseTensor>& tensor) {
  return tensor && tensor->field.find("data");
}

std::vector<Expectation> expectations(const Case& source, const Call& call, Arrays inputs,
                                      Workbench::Scrutiny scrutiny) {
  std::vector<Expectation> all = judge_of(source, call) == Judge::file
                                     ? std::vector<Expectation>(call.outputs.size())
                                     : from_reference(call, inputs, scrutiny);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const CaseTensor* output =
        i < source.outputs.size() && source.outputs[i] ? &*source.outputs[i] : nullptr;
    if (output != nullptr && has_data(*output)) {
      all[i] = {.values = *written_values(*output, *source.json)};
    }
    // A case's bounds are for the outputs that it lists, if it lists any.
    if (output != nullptr || source.outputs.empty()) {
      all[i].tolerance = stated_tolerance(source, output);
    }
    if (!all[i].tolerance)
      all[i].tolerance = default_tolerance(call, inputs, all[i].values.dtype());
  }
  return all;
}

Call call_with(const Case& source, const Op& op, const Attributes& attributes) {
  std::deque<Array> known;
  std::vector<Operand> operands(source.inputs.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const std::optional<CaseTensor>& input = source.inputs[i];
    if (!input) continue;
    within(input->field.where(), [&] { check_shape(input->type.shape); });
    operands[i].type = &input->type;
    if (i >= op.inputs.size() || op.inputs[i].kind != InputKind::attribute ||
        input->type.size() > kMaxHostValues) {
      continue;
    }
    operands[i].values = &known.emplace_back(input_values(*input, *source.json, {}, i));
  }
  return make_call(op, attributes, operands);
}

Call call_with_count(const Case& source, Int count) {
  Attributes attributes = source.attributes;
  attributes.emplace(kCount, count);
  return call_with(source, *source.op, attributes);
}

bool needs_count(const Case& source) {
  return !source.op->counter.empty() && !source.attributes.contains(kCount) &&
         source.inputs.size() < source.op->inputs.size();
}

/// Upstream's random numbers are not wgk's, so a size that follows from them cannot be stated.
bool size_is_left_to_chance(const Case& source) {
  const auto is_drawn = [](const std::optional<CaseTensor>& input) {
    return input && !has_data(input);
  };
  return needs_count(source) && std::ranges::any_of(source.inputs, is_drawn) &&
         std::ranges::none_of(source.outputs, has_data);
}

}  // namespace

Call uncounted_call_of(const Case& source) {
  return needs_count(source) ? call_with_count(source, 0)
                             : call_with(source, *source.op, source.attributes);
}

Call call_of(const Case& source) {
  Call call = uncounted_call_of(source);
  if (!needs_count(source)) return call;
  check_against_call(source, call);
  const std::vector<Array> inputs = inputs_of(source, call);
  Attributes of_counter = source.attributes;
  const Op& counter = op_named(source.op->counter);
  if (counter.attribute(kOutputCount) == nullptr) of_counter.erase(std::string(kOutputCount));
  const Call counting = call_with(source, counter, of_counter);
  return call_with_count(source, evaluate(counting, pointers_to(inputs))[0].integer(0));
}

Judge judge_of(const Case& source, const Call& call) {
  const auto written = static_cast<std::size_t>(std::ranges::count_if(source.outputs, has_data));
  if (written == call.outputs.size()) return Judge::file;
  return written == 0 ? Judge::reference : Judge::both;
}

void check_against_call(const Case& source, const Call& call) {
  Int bytes = 0;
  for (const TensorType& type : call.inputs) bytes += type.bytes();
  for (const TensorType& type : call.outputs) bytes += type.bytes();
  if (bytes > kMaxCaseBytes) {
    refuse("its tensors take {}; the limit for one case is {}", byte_size(std::uint64_t(bytes)),
           byte_size(kMaxCaseBytes));
  }
  if (source.expect_error) return;
  if (source.outputs.size() > call.outputs.size()) {
    refuse("it has {} outputs, but {} gives {}", source.outputs.size(), call.op->name,
           call.outputs.size());
  }
}

std::string wrong_output_type(const Case& source, const Call& call) {
  for (std::size_t i = 0; i < source.outputs.size(); ++i) {
    if (!source.outputs[i]) continue;
    const TensorType& stated = source.outputs[i]->type;
    if (stated == call.outputs[i]) continue;
    if (stated.dtype == call.outputs[i].dtype && size_is_left_to_chance(source)) continue;
    return text("{} gives {} {}, but {} expects {} {}", call.op->name, call.outputs[i].dtype,
                call.outputs[i].shape, source.outputs[i]->field.where(), stated.dtype,
                stated.shape);
  }
  return "";
}

std::vector<Array> inputs_of(const Case& source, const Call& call) {
  std::vector<Array> arrays;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    const Distribution distribution =
        call.op->distribution != nullptr ? call.op->distribution(call, i) : Distribution{};
    if (const std::optional<CaseTensor>& input = source.inputs[call.operand_index[i]]) {
      arrays.push_back(input_values(*input, *source.json, distribution, i));
    }
  }
  return arrays;
}

Workbench::Workbench(Engine& engine, const Case& source, Call call, Scrutiny scrutiny)
    : engine_(&engine), call_(std::move(call)) {
  const std::vector<Array> arrays = inputs_of(source, call_);
  expected_ = expectations(source, call_, pointers_to(arrays), scrutiny);
  for (const Array& array : arrays) inputs_.push_back(engine.upload(array));
}

std::string Workbench::check(const Choice& choice) {
  results_.clear();
  for (const Value& output : engine_->run(call_, inputs_, {.choice = choice, .guarded = true})) {
    results_.push_back(engine_->download(*output));
  }
  for (const std::size_t input : updated_inputs(call_)) {
    results_.push_back(engine_->download(*inputs_[input]));
  }
  for (std::size_t i = 0; i < expected_.size(); ++i) {
    const std::string wrong = mismatch(expected_[i], results_[i]);
    if (wrong.empty()) continue;
    return text("{}: {}", i < call_.outputs.size() ? output_name(call_, i) : "an updated input",
                wrong);
  }
  return "";
}

Int Workbench::spots() const { return std::ssize(expected_[0].positions); }

}  // namespace wgk
