#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include "io/npy.h"
#include "model_inputs.h"
#include "ops/registry.h"
#include "output.h"
#include "selection.h"
#include "timing/stopwatch.h"

namespace wgk::cli {
namespace {

/// What is no number, flag or list is text, which the contract then takes or refuses by name.
Attribute attribute_value(const std::string& name, const std::string& value) {
  const bool bare_list =
      !value.starts_with('[') && (value.empty() || value.find(',') != std::string::npos);
  const Json json = Json::parse(bare_list ? "[" + value + "]" : value, nullptr, false);
  return json.is_discarded() ? Attribute(value) : attribute_from(Field(json, "attribute " + name));
}

Attributes attributes_of(const Arguments& arguments) {
  Attributes attributes;
  for (const std::string& pair : arguments.attributes) {
    const auto [name, value] = name_and_value(pair, "--attr NAME=VALUE");
    if (!attributes.emplace(name, attribute_value(name, value)).second) {
      refuse("attribute {} is given twice", name);
    }
  }
  return attributes;
}

std::vector<Value> operands_of(const Arguments& arguments, const Op& op, Engine& engine) {
  std::vector<std::string> names;
  std::vector<Value> written;
  for (const std::string& pair : arguments.inputs) {
    const auto [name, file] = name_and_value(pair, "--in NAME=x.npy");
    names.push_back(name);
    written.push_back(engine.upload(read_npy(file)));
  }
  std::vector<Value> operands;
  const std::vector<std::size_t> positions = input_positions(op, names);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    operands.resize(std::max(operands.size(), positions[i] + 1));
    operands[positions[i]] = written[i];
  }
  return operands;
}

/// Whatever a model calls an output, its file lies in the folder.
Path output_file(const Arguments& arguments, std::string name) {
  const auto unsafe = [](unsigned char c) {
    return c < ' ' || std::string_view(R"(/\:*?"<>|)").find(char(c)) != std::string_view::npos;
  };
  std::ranges::replace_if(name, unsafe, '_');
  return Path(arguments.out) / (name + ".npy");
}

void save(const Value& output, const Path& file) {
  const Array array = output->engine->download(*output);
  within(file.string(), [&] { write_file(file, to_npy(array)); });
  say("{}: {} {}", file.string(), array.dtype(), array.shape());
}

void print_profile(const std::vector<NodeTime>& times) {
  double total = 0;
  for (const NodeTime& node : times) {
    say("{:>12}  {:<22}  {}", duration_text(node.microseconds), node.op, node.name);
    total += node.microseconds;
  }
  say("{:>12}  in {} calls; the other nodes were fused into these, are views, or were folded on "
      "the "
      "host from shapes and small constants",
      duration_text(total), times.size());
}

/// The median, in microseconds, of as many runs as fit in a second.
double wall_time(Engine& engine, onnx::Session& model, const NamedArrays& inputs) {
  using Clock = std::chrono::steady_clock;
  constexpr std::size_t kMostRuns = 2000;
  const auto end = Clock::now() + std::chrono::seconds(1);
  std::vector<double> times;
  for (auto start = Clock::now(); times.empty() || (start < end && times.size() < kMostRuns);
       start = Clock::now()) {
    for (const Value& output : model.run(uploaded(engine, inputs))) engine.download(*output);
    times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void profile(Engine& engine, onnx::Session& model, const NamedArrays& inputs) {
  wall_time(engine, model, inputs);  // Raises the GPU's clock.
  say("wall time from host inputs to host outputs: {:.1f} us", wall_time(engine, model, inputs));
  say("peak GPU memory: {} bytes", engine.memory().peak_bytes);
  Stopwatch(engine).warm_up();
  print_profile(model.profile(uploaded(engine, inputs)));
}

void run_model(const Arguments& arguments) {
  if (!arguments.attributes.empty() || !arguments.variants.empty() || !arguments.tunables.empty()) {
    refuse("--attr, --variant and --set are for one operator, not for a model");
  }
  const std::shared_ptr<Engine> engine = open_device(arguments);
  const std::shared_ptr<onnx::Session> model = onnx::open_model(engine, arguments.op);
  std::map<Path, std::string> owners;
  for (const Port& port : model->outputs()) {
    const auto& [file, owner] = *owners.emplace(output_file(arguments, port.name), port.name).first;
    if (owner != port.name) {
      refuse(R"(outputs "{}" and "{}" would both go to {})", owner, port.name, file.string());
    }
  }
  const NamedArrays inputs = given_arrays(arguments);
  std::vector<Value> outputs = model->run(uploaded(*engine, inputs));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    save(std::exchange(outputs[i], nullptr), output_file(arguments, model->outputs()[i].name));
  }
  if (arguments.profile) profile(*engine, *model, inputs);
}

void run_op(const Arguments& arguments) {
  if (arguments.profile) refuse("--profile is for a model; `wgk bench` times one operator");
  const Op* op = &op_named(arguments.op);
  const Attributes attributes = attributes_of(arguments);
  const Choice choice = single_choice(runner_options(arguments, {&op, 1}));
  const std::shared_ptr<Engine> engine = open_device(arguments);
  const std::vector<Value> outputs =
      engine->call(*op, attributes, operands_of(arguments, *op, *engine), {.choice = choice});

  const Call named{.op = op, .outputs = std::vector<TensorType>(outputs.size())};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    save(outputs[i], output_file(arguments, output_name(named, i)));
  }
}

}  // namespace

Exit run(const Arguments& arguments) {
  if (find_op(arguments.op) != nullptr || arguments.op.find_first_of("./") == std::string::npos) {
    run_op(arguments);
  } else {
    run_model(arguments);
  }
  return Exit::ok;
}

}  // namespace wgk::cli
