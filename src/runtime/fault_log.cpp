#include "runtime/fault_log.h"

#include <algorithm>

namespace wgk {

FaultLog::~FaultLog() {
  if (buffer_ != 0) recorder_->destroy_buffer(buffer_);
}

Int FaultLog::code_of(const Op& op) {
  if (std::ranges::count(ops_, &op) == 0) ops_.push_back(&op);
  return std::ranges::find(ops_, &op) - ops_.begin();
}

BufferRange FaultLog::arm() {
  if (buffer_ == 0) buffer_ = recorder_->backend().create_buffer(sizeof(Record), BufferUse::write);
  armed_ = true;
  return {.buffer = buffer_, .bytes = sizeof(Record)};
}

void FaultLog::check() {
  Record record{};
  hand_over([&](const BufferRange& range) {
    recorder_->backend().read(range.buffer, 0, std::as_writable_bytes(std::span(record)));
  });
  raise_if_set(record);
}

void FaultLog::hand_over(const std::function<void(const BufferRange&)>& copy) {
  if (!armed_) return;
  copy(arm());
  constexpr Record kClean{};
  recorder_->write(buffer_, 0, std::as_bytes(std::span(kClean)));
  armed_ = false;
}

void FaultLog::raise_if_set(const Record& record) const {
  const auto [claimed, op_code, low, high, size] = record;
  if (claimed == 0) return;
  refuse_index(ops_.at(op_code)->name, static_cast<Int>(std::uint64_t{high} << 32U | low), size);
}

}  // namespace wgk
