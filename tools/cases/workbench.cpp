#include "cases/workbench.h"

#include <algorithm>
#include <deque>

#include "cases/data.h"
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
      call.op->flops(call) > kMostWholeFlops) {
    all.push_back(spot_expectation(call, inputs));
    return all;
  }
  for (Array& output : evaluate(call, inputs)) all.push_back({.values = std::move(output)});
  return all;
}

std::optional<Tolerance> stated_tolerance(const Field& output) {
  if (!output.find("tolerance") && !output.find("relTolerance")) return std::nullopt;
  const auto bound = [&](std::string_view key) {
    if (output.number_or(key, 0) < 0) output.at(key).unexpected("0 or more");
    return output.number_or(key, 0);
  };
  return Tolerance{.absolute = bound("tolerance"), .relative = bound("relTolerance")};
}

std::vector<Expectation> expectations(const Case& source, const Call& call, Arrays inputs,
                                      Workbench::Scrutiny scrutiny) {
  const auto has_data = [](const CaseTensor& output) {
    return output.field.find("data").has_value();
  };
  const auto written = static_cast<std::size_t>(std::ranges::count_if(source.outputs, has_data));
  std::vector<Expectation> all = written == call.outputs.size()
                                     ? std::vector<Expectation>(written)
                                     : from_reference(call, inputs, scrutiny);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i < source.outputs.size()) {
      std::optional<Array> values = written_values(source.outputs[i], *source.json);
      if (values) all[i].values = *std::move(values);
      all[i].tolerance = stated_tolerance(source.outputs[i].field);
    }
    if (!all[i].tolerance)
      all[i].tolerance = default_tolerance(call, inputs, all[i].values.dtype());
  }
  return all;
}

/// With the count that the counter's reference finds in the case's data.
Call counted_call(const Case& source, std::span<const Operand> operands) {
  Attributes attributes = source.attributes;
  Attribute& count = attributes[std::string(kCount)] = Int{0};
  const Call uncounted = make_call(*source.op, attributes, operands);
  check_against_call(source, uncounted);
  const std::vector<Array> inputs = inputs_of(source, uncounted);
  const Call counter = make_call(op_named(source.op->counter), source.attributes, operands);
  count = evaluate(counter, pointers_to(inputs))[0].integer(0);
  return make_call(*source.op, attributes, operands);
}

}  // namespace

Call call_of(const Case& source) {
  std::deque<Array> known;
  std::vector<Operand> operands(source.inputs.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const std::optional<CaseTensor>& input = source.inputs[i];
    if (!input) continue;
    within(input->field.where(), [&] { check_shape(input->type.shape); });
    operands[i].type = &input->type;
    if (i >= source.op->inputs.size() || source.op->inputs[i].kind != InputKind::attribute ||
        input->type.size() > kMaxHostValues) {
      continue;
    }
    operands[i].values = &known.emplace_back(input_values(*input, *source.json, {}, i));
  }
  if (!source.op->counter.empty() && !source.attributes.contains(kCount) &&
      operands.size() < source.op->inputs.size()) {
    return counted_call(source, operands);
  }
  return make_call(*source.op, source.attributes, operands);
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
    const TensorType& stated = source.outputs[i].type;
    if (stated == call.outputs[i]) continue;
    return text("{} gives {} {}, but {} expects {} {}", call.op->name, call.outputs[i].dtype,
                call.outputs[i].shape, source.outputs[i].field.where(), stated.dtype, stated.shape);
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
