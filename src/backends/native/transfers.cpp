// NativeBackend's copies between the host and the device.

#include <algorithm>
#include <future>
#include <utility>

#include "backends/native/native_backend.h"
#include "core/parallel.h"
#include "core/text.h"
#include "runtime/interrupt.h"

namespace wgk::native {
namespace {

/// Transfers go in pieces, which bounds the staging memory on both sides.
constexpr std::size_t kTransferBytes = 32 * kMiB;
/// Dawn reuses 4 MiB of staging memory, and makes a new buffer for a write that does not fit there,
/// which takes three times as long. So a large write goes in pieces, and each leaves at once.
constexpr std::size_t kWritePieceBytes = kMiB;
/// From here on, threads that fill a mapped buffer are quicker than the library's own copy.
constexpr std::size_t kLeastMappedWriteBytes = 4 * kMiB;
/// Copying less than this out of a mapped buffer is quicker than starting a thread for it.
constexpr Int kLeastReadPartBytes = 512 * kKiB;
/// Until a submit, the library keeps about 1.5 KB for any write. So a small one counts as this
/// much.
constexpr std::size_t kLeastWriteBytes = kTransferBytes / 1024;

/// One thread copies several times slower than a discrete GPU delivers.
void copy_in_parallel(const std::byte* from, std::span<std::byte> to) {
  constexpr Int kBytesWorthAThread = 2 * kMiB;
  const Int bytes = std::ssize(to);
  const Int parts = std::max<Int>(bytes / kBytesWorthAThread, 1);
  parallel_for(parts, kBytesWorthAThread, [&](Int begin, Int end) {
    const Int first = bytes * begin / parts;
    std::copy(from + first, from + bytes * end / parts, to.begin() + first);
  });
}

/// Each read starts at a whole word of its staging buffer.
Int staged_bytes(std::span<const Readback> reads) {
  Int bytes = 0;
  for (const Readback& each : reads) bytes += round_up(std::ssize(each.out), 4);
  return bytes;
}

/// At most `count` lists of about equal size, which together do the reads.
std::vector<std::vector<Readback>> parts_of(std::span<const Readback> reads, Int count) {
  const Int most = round_up(ceil_div(staged_bytes(reads), count), 4);
  std::vector<std::vector<Readback>> parts;
  Int room = 0;
  for (Readback rest : reads) {
    while (!rest.out.empty()) {
      if (room == 0) {
        parts.emplace_back();
        room = most;
      }
      const Int bytes = std::min(room, std::ssize(rest.out));
      parts.back().push_back({rest.buffer, rest.offset, rest.out.first(std::size_t(bytes))});
      rest = {rest.buffer, rest.offset + bytes, rest.out.subspan(std::size_t(bytes))};
      room -= round_up(bytes, 4);
    }
  }
  return parts;
}

void unstage(const std::byte* mapped, std::span<const Readback> reads) {
  for (const Readback& each : reads) {
    copy_in_parallel(mapped, each.out);
    mapped += staged_bytes({&each, 1});
  }
}

}  // namespace

void NativeBackend::write(Handle buffer, Int offset, std::span<const std::byte> bytes) {
  expect_usage(buffer, WGPUBufferUsage_CopyDst, "CopyDst");
  const bool large = bytes.size() >= kLeastMappedWriteBytes && bytes.size() <= kTransferBytes;
  if (large && write_through_outbox(buffer, offset, bytes)) return;
  for (std::size_t done = 0; done < bytes.size(); done += kWritePieceBytes) {
    const std::size_t length = std::min(kWritePieceBytes, bytes.size() - done);
    connection_.watch([&] {
      api().QueueWriteBuffer(connection_.queue(), object_of<WGPUBuffer>(buffer),
                             static_cast<std::uint64_t>(offset) + done, &bytes[done], length);
    });
    unsubmitted_bytes_ += static_cast<Int>(std::max(length, kLeastWriteBytes));
    if (length == kWritePieceBytes || std::cmp_greater_equal(unsubmitted_bytes_, kTransferBytes))
      submit();
  }
}

bool NativeBackend::write_through_outbox(Handle buffer, Int offset,
                                         std::span<const std::byte> bytes) {
  connection_.check();
  if (outbox_ && !progress_->outbox_mapped) return false;
  const bool fits = std::ssize(bytes) <= outbox_bytes_;
  if (fits) {
    auto* mapped =
        static_cast<std::byte*>(api().BufferGetMappedRange(outbox_.get(), 0, bytes.size()));
    if (mapped == nullptr) return false;
    copy_in_parallel(bytes.data(), {mapped, bytes.size()});
    api().BufferUnmap(outbox_.get());
    end_pass();
    api().CommandEncoderCopyBufferToBuffer(encoder(), outbox_.get(), 0,
                                           object_of<WGPUBuffer>(buffer),
                                           static_cast<std::uint64_t>(offset), bytes.size());
    submit();
  } else {
    outbox_ = make_buffer(ceil_pow2(std::ssize(bytes)),
                          WGPUBufferUsage_MapWrite | WGPUBufferUsage_CopySrc);
    outbox_bytes_ = ceil_pow2(std::ssize(bytes));
  }
  map_outbox();
  return fits;
}

// It counts as a submit, so that a wait outlasts the callback.
void NativeBackend::map_outbox() {
  progress_->outbox_mapped = false;
  ++progress_->submits_running;
  api().BufferMapAsync(outbox_.get(), WGPUMapMode_Write, 0, static_cast<std::size_t>(outbox_bytes_),
                       {.mode = WGPUCallbackMode_AllowProcessEvents,
                        .callback =
                            [](WGPUMapAsyncStatus status, WGPUStringView, void* to, void*) {
                              Progress& progress = *static_cast<Progress*>(to);
                              progress.outbox_mapped = status == WGPUMapAsyncStatus_Success;
                              --progress.submits_running;
                            },
                        .userdata1 = progress_.get()});
}

void NativeBackend::await_mapping(std::size_t inbox) {
  const std::atomic<WGPUMapAsyncStatus>& status = progress_->map_statuses.at(inbox);
  if (!connection_.wait_until([&] { return status != WGPUMapAsyncStatus{}; }, true)) {
    throw Interrupted();
  }
  if (status != WGPUMapAsyncStatus_Success) {
    fail(ErrorKind::device_lost, "the GPU device gave no result back. Open a new Device");
  }
}

void NativeBackend::unmap(std::size_t inbox) {
  await_mapping(inbox);
  api().BufferUnmap(inboxes_[inbox].buffer.get());
  inboxes_[inbox].busy = false;
}

void NativeBackend::stage(std::span<const Readback> reads, std::size_t number) {
  await_turn();
  if (number == inboxes_.size()) inboxes_.push_back({{nullptr, api().BufferRelease}});
  Inbox& inbox = inboxes_[number];
  if (inbox.busy) unmap(number);
  const Int bytes = staged_bytes(reads);
  if (inbox.bytes < bytes) {
    inbox.buffer = make_buffer(ceil_pow2(bytes), WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst);
    inbox.bytes = ceil_pow2(bytes);
  }
  end_pass();
  for (std::uint64_t at = 0; const Readback& each : reads) {
    const auto size = static_cast<std::uint64_t>(staged_bytes({&each, 1}));
    api().CommandEncoderCopyBufferToBuffer(encoder(), object_of<WGPUBuffer>(each.buffer),
                                           static_cast<std::uint64_t>(each.offset),
                                           inbox.buffer.get(), at, size);
    at += size;
  }
  submit();
  using Status = std::atomic<WGPUMapAsyncStatus>;
  Status& status = progress_->map_statuses.at(number);
  status = WGPUMapAsyncStatus{};
  api().BufferMapAsync(inbox.buffer.get(), WGPUMapMode_Read, 0, static_cast<std::size_t>(bytes),
                       {.mode = WGPUCallbackMode_AllowProcessEvents,
                        .callback = [](WGPUMapAsyncStatus found, WGPUStringView, void* to,
                                       void*) { *static_cast<Status*>(to) = found; },
                        .userdata1 = &status});
  inbox.busy = true;
}

void NativeBackend::read(Handle buffer, Int offset, std::span<std::byte> out) {
  for (std::size_t done = 0; done < out.size(); done += kTransferBytes) {
    const Readback piece{.buffer = buffer,
                         .offset = offset + static_cast<Int>(done),
                         .out = out.subspan(done, std::min(kTransferBytes, out.size() - done))};
    read_all({&piece, 1});
  }
}

// A large read comes in parts, so that threads copy the first while the last are on their way.
void NativeBackend::read_all(std::span<const Readback> reads) {
  for (const Readback& each : reads) expect_usage(each.buffer, WGPUBufferUsage_CopySrc, "CopySrc");
  const Int bytes = staged_bytes(reads);
  if (std::cmp_greater(bytes, kTransferBytes)) {
    Backend::read_all(reads);
    return;
  }
  const auto parts = parts_of(reads, std::clamp<Int>(bytes / kLeastReadPartBytes, 1, kInboxes));
  for (std::size_t i = 0; i < parts.size(); ++i) stage(parts[i], i);
  std::vector<std::future<void>> copies;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    await_mapping(i);
    const auto* mapped = static_cast<const std::byte*>(api().BufferGetConstMappedRange(
        inboxes_[i].buffer.get(), 0, static_cast<std::size_t>(staged_bytes(parts[i]))));
    if (i + 1 < parts.size()) {
      copies.push_back(std::async(unstage, mapped, std::span(parts[i])));
    } else {
      unstage(mapped, parts[i]);
    }
  }
  for (std::future<void>& copy : copies) copy.get();
  for (std::size_t i = 0; i < parts.size(); ++i) unmap(i);
}

}  // namespace wgk::native
