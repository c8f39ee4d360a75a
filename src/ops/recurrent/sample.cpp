#include <algorithm>
#include <cmath>

#include "core/rng.h"
#include "core/text.h"
#include "ops/named_inputs.h"
#include "ops/recurrent/recurrent.h"

namespace wgk::recurrent {
namespace {

void sample_activations(Rng& rng, Int count, Attributes& attributes) {
  std::vector<Function> chosen;
  std::vector<double> alphas;
  std::vector<double> betas;
  for (Int i = 0; i < count; ++i) {
    const Function& function = chosen.emplace_back(rng.pick(functions()));
    if (function.parameters > 0) alphas.push_back(rng.pick<double>({0.25, 0.5, 0.75}));
    if (function.parameters > 1) betas.push_back(rng.pick<double>({0.5, 0.125}));
  }
  attributes["activations"] = join(chosen, &Function::name, ",");
  if (!alphas.empty()) attributes["activation_alpha"] = alphas;
  if (!betas.empty()) attributes["activation_beta"] = betas;
}

}  // namespace

Sample sample(const Op& op, Rng& rng) {
  const bool quantized = op.domain == kMicrosoft;
  // Gates with no bound would let the state leave float32's range in more steps.
  const bool activations = rng.one_in(6);
  const Int steps = rng.size(activations ? 2 : 6);
  const Int batch = rng.one_in(2) ? 1 : rng.size(9);
  const Int features = 1 + rng.size(20);
  const Int hidden = 1 + rng.size(activations ? 8 : 40);
  const Int way = rng.between(0, 2);
  const Int directions = way == 2 ? 2 : 1;
  const Int rows = static_cast<Int>(cell_of(op)) * hidden;
  const bool batch_first = !quantized && rng.one_in(5);

  Sample call{.attributes = {{"hidden_size", hidden}}};
  Attributes& attributes = call.attributes;
  attributes["direction"] = way == 0 ? "forward" : way == 1 ? "reverse" : "bidirectional";
  if (batch_first) attributes["layout"] = Int{1};
  if (rng.one_in(5)) attributes["clip"] = 0.75;
  if (rng.one_in(6)) attributes[std::string(kOutputCount)] = rng.between(1, 2);
  if (cell_of(op) == Cell::gru) attributes["linear_before_reset"] = rng.between(0, 1);
  if (cell_of(op) == Cell::lstm && rng.one_in(5)) attributes["input_forget"] = Int{1};
  if (activations) sample_activations(rng, directions * function_count(cell_of(op)), attributes);

  const DType dtype = rng.pick(op.dtypes);
  const DType codes = rng.one_in(2) ? DType::uint8 : DType::int8;
  const auto by_layout = [&](Int first, Int last) {
    return TensorType{dtype, batch_first ? Shape{batch, first, last} : Shape{first, batch, last}};
  };
  const auto weights = [&](Int columns) {
    return quantized ? TensorType{codes, {directions, columns, rows}}
                     : TensorType{dtype, {directions, rows, columns}};
  };
  const Shape scales = rng.one_in(2) ? Shape{directions, rows} : Shape{directions};
  const std::vector<TensorType> all{by_layout(steps, features),
                                    weights(features),
                                    weights(hidden),
                                    {dtype, {directions, 2 * rows}},
                                    {DType::int32, {batch}},
                                    by_layout(directions, hidden),
                                    by_layout(directions, hidden),
                                    {dtype, {directions, 3 * hidden}},
                                    {dtype, scales},
                                    {codes, scales},
                                    {dtype, scales},
                                    {codes, scales}};
  const bool leaves_out = rng.one_in(2);
  for (std::size_t i = 0; i < op.inputs.size(); ++i) {
    if (leaves_out && op.inputs[i].kind == InputKind::optional && !rng.one_in(3)) {
      call.left_out.push_back(static_cast<Int>(i));
    } else {
      call.inputs.push_back(all[i]);
    }
  }
  return call;
}

Distribution distribution(const Call& call, std::size_t input) {
  if (input_name(call, input) == "sequence_lens") {
    return {Distribution::Kind::positions, describe(call).steps + 1};
  }
  // Codes of -1 and 0, or 0 and 1, keep the gates from saturating under scales of up to 1.
  const DType dtype = call.inputs[input].dtype;
  if (dtype == DType::int8) return {Distribution::Kind::indices, 1};
  if (dtype == DType::uint8) return {Distribution::Kind::positions, 2};
  return {.kind = Distribution::Kind::numbers, .finite = true};
}

// The steps may damp an error or magnify it without limit, so this measures what these weights do.
Tolerance rounding(const Call& call, Arrays inputs) {
  constexpr double kNoise = 0x1p-19;
  const auto results = [&](double noise) {
    std::vector<Array> outputs;
    for (const TensorType& type : call.outputs) {
      outputs.emplace_back(TensorType{DType::float64, type.shape});
    }
    if (!call.yields_nothing()) disturbed_reference(call, inputs, outputs, noise);
    return outputs;
  };
  const std::vector<Array> above = results(kNoise);
  const std::vector<Array> below = results(-kNoise);
  double spread = 0;
  for (std::size_t i = 0; i < above.size(); ++i) {
    for (Int j = 0; j < above[i].size(); ++j) {
      spread = std::max(spread, std::fabs(above[i].real(j) - below[i].real(j)));
    }
  }
  return {.absolute = 2 * spread + kNoise, .relative = kNoise};
}

}  // namespace wgk::recurrent
