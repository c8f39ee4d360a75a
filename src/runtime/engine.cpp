#include "runtime/engine.h"

#include <algorithm>

#include "core/op.h"
#include "core/text.h"
#include "ops/random/streams.h"
#include "ops/registry.h"

namespace wgk {
namespace {

bool overlap(const TensorData& a, const TensorData& b) {
  // WebGPU forbids reading and writing one buffer in a dispatch, even at different places.
  return &a == &b || (a.range.buffer != 0 && a.range.buffer == b.range.buffer);
}

void check_outputs(const Engine& engine, const Call& call, std::span<const Value> inputs,
                   std::span<const Value> outputs) {
  if (call.op->origin == Origin::view) refuse("it gives a view of its input, so takes no output");
  if (outputs.size() != call.outputs.size()) {
    refuse("{} outputs were given; expected {}", outputs.size(), call.outputs.size());
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i] || outputs[i]->engine.get() != &engine) {
      refuse("output {} is not on the inputs' Device", i);
    }
    const TensorType& type = outputs[i]->type;
    if (type != call.outputs[i]) {
      refuse("output {} is {} {}; expected {} {}", i, type.dtype, type.shape, call.outputs[i].dtype,
             call.outputs[i].shape);
    }
    for (const std::span<const Value> others : {inputs, outputs.first(i)}) {
      for (const Value& other : others) {
        if (overlap(*outputs[i], *other)) {
          refuse("output {} shares its buffer with another tensor of the call; it needs its own",
                 i);
        }
      }
    }
  }
}

bool lacks_count(const Op& op, const Attributes& attributes, std::span<const Value> operands) {
  if (op.counter.empty() || attributes.contains(kCount)) return false;
  return operands.size() < op.inputs.size() || !operands.back();
}

/// A recorded call, whose tensors have no memory, gets its stream in each run of the graph.
bool lacks_stream(const Op& op, const Attributes& attributes, std::span<const Value> operands) {
  if (!random::is_random(op) || attributes.contains("seed")) return false;
  if (operands.size() >= op.inputs.size() && operands[op.inputs.size() - 1]) return false;
  return operands.size() <= op.inputs.size() && std::ranges::all_of(operands, [](const Value& x) {
           return !x || x->host || x->range.buffer != 0;
         });
}

/// Runs the operator's counter, and waits for it.
Int count_for(Engine& engine, const Op& op, const Attributes& attributes,
              std::span<const Value> operands) {
  const std::span<const Value> tensors =
      operands.first(std::min(operands.size(), op.inputs.size() - 1));
  const Value count = engine.call(op_named(op.counter), attributes, tensors)[0];
  if (count->host) return count->host->integer(0);
  constexpr std::string_view kWhy = "the size of its output depends on the data";
  if (count->range.buffer == 0)
    refuse("{}: {}, which a recording lacks; give count", op.name, kWhy);
  try {
    return engine.download(*count).integer(0);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported) throw;
    fail(ErrorKind::unsupported,
         "{}: {}, and {}. Call {} with the same arguments, read its result, and give that as count",
         op.name, kWhy, error.what(), op.counter);
  }
}

}  // namespace

Value view_of(const TensorData& tensor, const TensorType& type) {
  auto view = std::make_shared<TensorData>(tensor);
  view->type = type;
  // A later call may write the buffer through the other tensor, which would leave a copy stale.
  view->host.reset();
  if (tensor.host && tensor.engine->gpu() == nullptr) {
    std::ranges::copy(tensor.host->bytes(), view->host.emplace(type).bytes().begin());
  }
  return view;
}

std::vector<Value> Engine::call(const Op& op, const Attributes& attributes,
                                std::span<const Value> operands, const RunOptions& options) {
  std::vector<Operand> described(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Value& operand = operands[i];
    if (!operand) continue;
    if (operand->engine.get() != this && !records_for(*operand->engine)) {
      if (operand->engine->records_for(*this)) {
        return operand->engine->call(op, attributes, operands, options);
      }
      refuse("{}: input {} is on another Device ({}); all inputs must come from one", op.name, i,
             operand->engine->name());
    }
    described[i] = {.type = &operand->type, .values = operand->host ? &*operand->host : nullptr};
  }
  if (lacks_count(op, attributes, operands)) {
    Attributes counted = attributes;
    Attribute& count = counted[std::string(kCount)] = Int{0};
    // What else is wrong with the call is refused under its own name, not the counter's.
    make_call(op, counted, described);
    count = count_for(*this, op, attributes, operands);
    return call(op, counted, operands, options);
  }
  if (lacks_stream(op, attributes, operands)) {
    std::vector<Value> all(operands.begin(), operands.end());
    all.resize(op.inputs.size());
    all.back() = upload(random::stream_input(random::fresh_number()));
    return call(op, attributes, all, options);
  }
  const Call checked = make_call(op, attributes, described);
  std::vector<Value> inputs;
  inputs.reserve(checked.inputs.size());
  for (const std::size_t index : checked.operand_index) inputs.push_back(operands[index]);
  if (!options.outputs.empty()) {
    within(op.name, [&] { check_outputs(*this, checked, inputs, options.outputs); });
  }
  return run(checked, inputs, options);
}

Array Engine::download(const TensorData& tensor) {
  Array array(tensor.type);
  read(tensor, array.bytes());
  return array;
}

}  // namespace wgk
