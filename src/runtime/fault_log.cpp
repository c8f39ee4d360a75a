#include "runtime/fault_log.h"

#include <algorithm>
#include <utility>

#include "wgk/error.h"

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
  if (!pending_) pending_ = std::make_shared<std::string>();
  return {.buffer = buffer_, .bytes = sizeof(Record)};
}

std::shared_ptr<const std::string> FaultLog::error_behind(bool checks,
                                                          std::span<const Value> inputs) const {
  for (const Value& input : inputs) {
    if (!input || !input->index_error) continue;
    if (!input->index_error->empty()) return input->index_error;
    checks = checks || input->index_error == pending_;
  }
  return checks ? pending_ : nullptr;
}

void FaultLog::check(const Readback& along) {
  Record record{};
  std::vector<Readback> reads;
  if (pending_)
    reads.push_back({.buffer = buffer_, .out = std::as_writable_bytes(std::span(record))});
  if (!along.out.empty()) reads.push_back(along);
  recorder_->read(reads);
  const std::shared_ptr<std::string> message = std::exchange(pending_, nullptr);
  try {
    raise_if_set(record);
  } catch (const Error& error) {
    *message = error.what();
    wipe();
    throw;
  }
}

void FaultLog::hand_over(const std::function<void(const BufferRange&)>& copy) {
  if (!pending_) return;
  copy(arm());
  wipe();
  pending_.reset();
}

void FaultLog::wipe() {
  constexpr Record kClean{};
  recorder_->write(buffer_, 0, std::as_bytes(std::span(kClean)));
}

void FaultLog::raise_if_set(const Record& record) const {
  const auto [claimed, op_code, low, high, size] = record;
  if (claimed == 0) return;
  const Op& op = *ops_.at(op_code);
  if (!op.counter.empty()) refuse_count(op.name, size, low);
  constexpr std::uint32_t kNeverNegative = 0x80000000U;
  const auto index = static_cast<Int>(std::uint64_t{high} << 32U | low);
  if (size >= kNeverNegative) refuse_position(op.name, index, size - kNeverNegative);
  refuse_index(op.name, index, size);
}

}  // namespace wgk
