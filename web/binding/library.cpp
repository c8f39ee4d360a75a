#include "binding/library.h"

#include <deque>

#include "binding/values.h"
#include "core/text.h"
#include "ops/registry.h"

namespace wgk::web {

Library::Library(const val& host, const val& description, bool matrices_compile) : host_(host) {
  Capabilities device = capabilities_of(description);
  if (!matrices_compile) fail_matrix_trial(device);
  auto backend = std::make_unique<WebBackend>(host_, std::move(device));
  backend_ = backend.get();
  engine_ = std::make_shared<GpuEngine>(std::move(backend), platform_plans());
}

val Library::features() { return val::array(engine_->gpu()->features()); }

val Library::keep(Value value) {
  val tensor = to_js(value->type);
  // Ids wrap round in a program that runs for days.
  ++last_id_;
  while (last_id_ == 0 || tensors_.contains(last_id_)) ++last_id_;
  tensor.set("id", last_id_);
  tensors_.emplace(last_id_, std::move(value));
  return tensor;
}

std::vector<Value> Library::values_of(const val& ids) const {
  std::vector<Value> values;
  for (const Id id : emscripten::vecFromJSArray<Id>(ids)) {
    values.push_back(id == 0 ? nullptr : tensors_.at(id));
  }
  return values;
}

val Library::upload(const val& array) {
  return within("upload", [&] {
    const TensorType type = type_of(array);
    if (stays_on_host(type) || type.size() == 0) return keep(engine_->upload(array_of(array)));
    // The bytes go straight to the device, and never through this module's memory.
    Value value = engine_->allocate(type);
    engine_->submit();
    host_("write", value->range.buffer, value->range.offset, array["bytes"]);
    return keep(std::move(value));
  });
}

Library::Id Library::reserve(double bytes) {
  const TensorType words{DType::uint32, {ceil_div(static_cast<Int>(bytes), 4)}};
  const Value value =
      within("a weight", [&] { return engine_->allocate(words, false, Sizing::exact); });
  // Waiting dispatches may still use a buffer from the pool.
  engine_->submit();
  return keep(value)["id"].as<Id>();
}

Handle Library::adopt() { return backend_->next_handle(); }

val Library::wrap(const val& type, Handle buffer) {
  auto value = std::make_shared<TensorData>();
  value->engine = engine_;
  value->type = within("wrap", [&] { return type_of(type); });
  const Int bytes = round_up(value->type.bytes(), 4);
  value->lease = {nullptr, [host = host_, buffer](void*) { host("giveBack", buffer); }};
  if (bytes > 0) value->range = {.buffer = buffer, .bytes = bytes};
  return keep(std::move(value));
}

Handle Library::buffer_of(Id tensor, bool exposed) {
  TensorData& data = *tensors_.at(tensor);
  if (exposed) data.host.reset();
  return data.range.buffer;
}

void Library::release(Id tensor) { tensors_.erase(tensor); }

val Library::call(const std::string& op, const val& inputs, const val& attributes,
                  const val& outputs) {
  const RunOptions options{.outputs = values_of(outputs)};
  const std::vector<Value> results =
      engine_->call(op_named(op), attributes_of(attributes), values_of(inputs), options);
  if (!options.outputs.empty()) return val::array();
  return array_from(results, [&](const Value& result) { return keep(result); });
}

void Library::prepare(const std::string& op, const val& inputs, const val& attributes) {
  std::deque<TensorType> types;
  std::vector<Operand> operands;
  for (const val& input : emscripten::vecFromJSArray<val>(inputs)) {
    operands.push_back({.type = input.isNull() ? nullptr : &types.emplace_back(type_of(input))});
  }
  engine_->prepare(make_call(op_named(op), attributes_of(attributes), operands));
}

void Library::submit() { engine_->submit(); }

void Library::hand_over_faults(const val& read) {
  engine_->submit();
  engine_->faults().hand_over(
      [&](const BufferRange& range) { read(range.buffer, static_cast<double>(range.bytes)); });
}

void Library::raise_faults(const val& bytes) {
  FaultLog::Record record{};
  view_of(std::as_writable_bytes(std::span(record))).call<void>("set", bytes);
  engine_->faults().raise_if_set(record);
}

val Library::memory() {
  const MemoryUse use = engine_->memory();
  val object = val::object();
  object.set("liveBytes", static_cast<double>(use.live_bytes));
  object.set("pooledBytes", static_cast<double>(use.pooled_bytes));
  object.set("peakBytes", static_cast<double>(use.peak_bytes));
  return object;
}

void Library::trim() { engine_->trim(); }

}  // namespace wgk::web
