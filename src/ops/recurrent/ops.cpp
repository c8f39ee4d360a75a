#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "ops/named_inputs.h"
#include "ops/recurrent/recurrent.h"

namespace wgk::recurrent {
namespace {

/// A plan may have a dispatch for each.
constexpr Int kMostSteps = Int{1} << 20;

std::vector<Function> named_functions(std::string_view names) {
  std::vector<Function> found;
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(','));
    names.remove_prefix(std::min(name.size() + 1, names.size()));
    const auto known = std::ranges::find_if(
        functions(), [&](const Function& each) { return equal_ignoring_case(each.name, name); });
    if (known == functions().end()) {
      refuse("activations has \"{}\"; expected names among {}, with commas between", name,
             join(functions(), &Function::name));
    }
    found.push_back(*known);
  }
  return found;
}

std::vector<Function> activations_of(const Call& call, const Layer& layer) {
  const auto wanted = static_cast<std::size_t>(layer.directions * function_count(layer.cell));
  std::string_view names = layer.cell == Cell::lstm  ? "Sigmoid,Tanh,Tanh,Sigmoid,Tanh,Tanh"
                           : layer.cell == Cell::gru ? "Sigmoid,Tanh,Sigmoid,Tanh"
                                                     : "Tanh,Tanh";
  const bool given = call.has("activations") && !call.string("activations").empty();
  if (given) names = call.string("activations");
  std::vector<Function> chosen = named_functions(names);
  // ONNX's default for RNN names two, whatever the direction.
  if (given && chosen.size() != wanted && (layer.cell != Cell::rnn || chosen.size() != 2)) {
    refuse("activations has {} names; expected {}", chosen.size(), wanted);
  }
  chosen.resize(wanted);
  const auto hand_out = [&](std::string_view list, int place, double Function::* member) {
    std::size_t next = 0;
    for (Function& each : chosen) {
      if (each.parameters < place || !call.has(list) || next == call.reals(list).size()) continue;
      each.*member = call.reals(list)[next++];
    }
  };
  hand_out("activation_alpha", 1, &Function::alpha);
  hand_out("activation_beta", 2, &Function::beta);
  return chosen;
}

void check_weights(const Call& call, const Layer& layer, std::string_view name, Int columns) {
  const Int rows = layer.gates() * layer.hidden;
  if (!layer.quantized) {
    return expect_type(call, name, {call.inputs[0].dtype, {layer.directions, rows, columns}});
  }
  const DType codes = type_named(call, name)->dtype == DType::uint8 ? DType::uint8 : DType::int8;
  expect_type(call, name, {codes, {layer.directions, columns, rows}});
  const std::string scale = text("{}_scale", name);
  Shape shape{layer.directions};
  if (type_named(call, scale)->rank() > 1) shape.push_back(rows);
  expect_type(call, scale, {DType::float32, shape});
  expect_type(call, text("{}_zero_point", name), {codes, shape});
}

void check_inputs(const Call& call, const Layer& layer) {
  const DType dtype = call.inputs[0].dtype;
  check_weights(call, layer, "W", layer.features);
  check_weights(call, layer, "R", layer.hidden);
  expect_type(call, "B", {dtype, {layer.directions, 2 * layer.gates() * layer.hidden}});
  expect_type(call, "sequence_lens", {DType::int32, {layer.batch}});
  expect_type(call, "initial_h", {dtype, layer.state_shape()});
  expect_type(call, "initial_c", {dtype, layer.state_shape()});
  expect_type(call, "P", {dtype, {layer.directions, 3 * layer.hidden}});
}

std::vector<TensorType> infer(const Call& call) {
  const Layer layer = describe(call);
  check_inputs(call, layer);
  const Int most = std::ssize(call.op->outputs);
  const Int count = call.has(kOutputCount) ? call.integer(kOutputCount) : most;
  if (count < 0 || count > most) refuse("num_outputs is {}; expected at most {}", count, most);
  std::vector<TensorType> outputs(static_cast<std::size_t>(std::max<Int>(count, 1)),
                                  {call.inputs[0].dtype, layer.state_shape()});
  Shape& y = outputs[0].shape;
  y.insert(y.begin() + (layer.batch_first ? 1 : 0), layer.steps);
  return outputs;
}

double flops(const Call& call) {
  const Layer layer = describe(call);
  return 2 * static_cast<double>(call.outputs[0].size() * layer.gates()) *
         static_cast<double>(layer.features + layer.hidden);
}

Op recurrent_op(std::string_view name) {
  using enum AttributeKind;
  constexpr InputKind kOptional = InputKind::optional;
  Op op{.name = name,
        .family = "recurrent",
        .inputs = {{"X"},
                   {"W"},
                   {"R"},
                   {"B", kOptional},
                   {"sequence_lens", kOptional},
                   {"initial_h", kOptional}},
        .outputs = {"Y", "Y_h"},
        .attributes = {{"direction", string, "forward"},
                       {"hidden_size"},
                       {"layout", flag, Int{0}},
                       {"clip", real},
                       {"activations", string},
                       {"activation_alpha", reals},
                       {"activation_beta", reals},
                       {kOutputCount}},
        .dtypes = {DType::float32, DType::float16},
        .infer = infer,
        .reference = ForTools<Reference>(reference),
        .rounding = rounding,
        .flops = flops,
        .sample = sample,
        .distribution = distribution,
        .variants = variants()};
  if (cell_of(op) == Cell::gru) op.attributes.push_back({"linear_before_reset", flag, Int{0}});
  if (cell_of(op) == Cell::lstm) {
    op.inputs.insert(op.inputs.end(), {{"initial_c", kOptional}, {"P", kOptional}});
    op.outputs.emplace_back("Y_c");
    op.attributes.push_back({"input_forget", flag, Int{0}});
  }
  return op;
}

Op quantized_lstm_op() {
  Op op = recurrent_op("DynamicQuantizeLSTM");
  op.domain = kMicrosoft;
  op.dtypes = {DType::float32};
  op.inputs.insert(op.inputs.end(), {{"W_scale"}, {"W_zero_point"}, {"R_scale"}, {"R_zero_point"}});
  std::erase_if(op.attributes, [](const AttributeSpec& spec) { return spec.name == "layout"; });
  return op;
}

}  // namespace

const std::vector<Function>& functions() {
  static const std::vector<Function> all{
      {"Sigmoid", "real_sigmoid(x)"},
      {"Tanh", "real_tanh(x)"},
      {"Relu", "real_max(x, 0.0)"},
      {"Softsign", "x / (1.0 + abs(x))"},
      {"Softplus", "real_softplus(x)"},
      {"LeakyRelu", "select(x, alpha * x, x < 0.0)", 1, 0.01F},
      {"ThresholdedRelu", "select(0.0, x, real_less(alpha, x))", 1, 1},
      {"Elu", "select(x, alpha * exp_minus_one(x), x < 0.0)", 1, 1},
      {"Affine", "alpha * x + beta", 2, 1, 0},
      {"ScaledTanh", "alpha * real_tanh(beta * x)", 2, 1, 1},
      {"HardSigmoid", "keep_nan(x, clamp(alpha * x + beta, 0.0, 1.0))", 2, 0.2F, 0.5}};
  return all;
}

Cell cell_of(const Op& op) {
  return op.name == "RNN" ? Cell::rnn : op.name == "GRU" ? Cell::gru : Cell::lstm;
}

Int function_count(Cell cell) { return std::max(static_cast<Int>(cell) - 1, Int{1}); }

Shape Layer::state_shape() const {
  return batch_first ? Shape{batch, directions, hidden} : Shape{directions, batch, hidden};
}

Layer describe(const Call& call) {
  const Shape& x = call.inputs[0].shape;
  const Shape& r = call.inputs[2].shape;
  if (x.size() != 3 || r.size() != 3) refuse("X is {} and R is {}; expected 3 axes each", x, r);
  const std::string& direction = call.string("direction");
  if (direction != "forward" && direction != "reverse" && direction != "bidirectional") {
    refuse("direction is \"{}\"; expected forward, reverse or bidirectional", direction);
  }
  const bool batch_first = call.has("layout") && call.flag("layout");
  const bool quantized = call.op->domain == kMicrosoft;
  Layer layer{.cell = cell_of(*call.op),
              .steps = x[batch_first ? 1 : 0],
              .batch = x[batch_first ? 0 : 1],
              .features = x[2],
              .hidden = r[quantized ? 1 : 2],
              .directions = direction == "bidirectional" ? 2 : 1,
              .reverses = direction != "forward",
              .batch_first = batch_first,
              .quantized = quantized,
              .clip = call.has("clip") ? call.real("clip") : HUGE_VAL};
  if (call.has("hidden_size") && call.integer("hidden_size") != layer.hidden) {
    refuse("hidden_size is {}, but R is {}; expected {}", call.integer("hidden_size"), r,
           layer.hidden);
  }
  if (layer.clip <= 0) refuse("clip is {}; expected a positive number", layer.clip);
  if (layer.steps > kMostSteps) {
    fail(ErrorKind::unsupported, "X has {} steps; the limit is {}", layer.steps, kMostSteps);
  }
  layer.activations = activations_of(call, layer);
  return layer;
}

std::vector<Op> ops() {
  return {recurrent_op("RNN"), recurrent_op("GRU"), recurrent_op("LSTM"), quantized_lstm_op()};
}

}  // namespace wgk::recurrent
