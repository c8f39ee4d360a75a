#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "core/text.h"
#include "runtime/backend.h"

namespace wgk {

/// What a FakeBackend holds and has done, and how it is to fail.
struct FakeGpu {
  Capabilities capabilities{.name = "fake"};
  Int memory_bytes = 1024 * kGiB;
  bool lost = false;

  std::map<Handle, Int> buffers;
  std::map<Handle, std::vector<BufferRange>> bind_groups;
  Int used_bytes = 0;
  Int buffers_made = 0;
  Int pipelines = 0;
  Int dispatches = 0;
  Int submits = 0;
  Int waits = 0;
};

/// Computes nothing, and fails the test on a command that WebGPU would refuse.
class FakeBackend final : public Backend {
 public:
  explicit FakeBackend(FakeGpu& gpu) : gpu_(&gpu) {}
  ~FakeBackend() override {
    EXPECT_EQ(gpu_->buffers.size(), 0) << "buffers were never freed";
    EXPECT_EQ(gpu_->bind_groups.size(), 0) << "bind groups were never freed";
  }

  [[nodiscard]] const Capabilities& capabilities() const override { return gpu_->capabilities; }

  Handle create_buffer(Int bytes, BufferUse /*use*/) override {
    check_not_lost();
    EXPECT_LE(bytes, limits().buffer_bytes);
    if (gpu_->used_bytes + bytes > gpu_->memory_bytes) fail(ErrorKind::out_of_memory, "no memory");
    gpu_->used_bytes += bytes;
    ++gpu_->buffers_made;
    gpu_->buffers[++last_] = bytes;
    return last_;
  }

  void destroy_buffer(Handle buffer) noexcept override {
    EXPECT_TRUE(gpu_->lost || !unsubmitted_.contains(buffer)) << "a waiting dispatch uses it";
    gpu_->used_bytes -= gpu_->buffers.extract(buffer).mapped();
  }

  Handle create_pipeline(const std::string& /*label*/, const std::string& wgsl,
                         std::span<const BufferUse> bindings) override {
    check_not_lost();
    EXPECT_LE(std::ssize(bindings) - 1, limits().storage_bindings);
    const auto has = [&](const char* words) { return wgsl.find(words) != std::string::npos; };
    EXPECT_TRUE(capabilities().f16 || !has("enable f16"));
    EXPECT_TRUE(capabilities().subgroups || !has("enable subgroups"));
    EXPECT_TRUE(capabilities().matrix || !has("subgroupMatrix"));
    ++gpu_->pipelines;
    return ++last_;
  }

  Handle create_bind_group(Handle /*pipeline*/, std::span<const BufferRange> ranges) override {
    for (const BufferRange& range : ranges) {
      EXPECT_TRUE(range.offset % 256 == 0 && range.bytes % 4 == 0 && range.bytes > 0);
      EXPECT_LE(range.bytes, limits().binding_bytes);
      EXPECT_LE(range.offset + range.bytes, gpu_->buffers.at(range.buffer));
    }
    gpu_->bind_groups[++last_].assign(ranges.begin(), ranges.end());
    return last_;
  }

  void release_bind_group(Handle group) noexcept override { gpu_->bind_groups.erase(group); }

  void write(Handle buffer, Int offset, std::span<const std::byte> bytes) override {
    check_not_lost();
    EXPECT_LE(offset + std::ssize(bytes), gpu_->buffers.at(buffer));
  }

  void dispatch(Handle /*pipeline*/, Handle group, std::uint32_t x, std::uint32_t y) override {
    check_not_lost();
    EXPECT_LE(std::max(x, y), limits().groups_per_dimension);
    for (const BufferRange& range : gpu_->bind_groups.at(group)) unsubmitted_.insert(range.buffer);
    ++gpu_->dispatches;
  }

  void submit() override {
    check_not_lost();
    if (!unsubmitted_.empty()) ++gpu_->submits;
    unsubmitted_.clear();
  }

  void start_timer() override {}
  double stop_timer() override { return 0; }
  void read(Handle /*buffer*/, Int /*offset*/, std::span<std::byte> /*out*/) override { wait(); }

  void wait() override {
    submit();
    ++gpu_->waits;
  }

 private:
  [[nodiscard]] const Limits& limits() const { return gpu_->capabilities.limits; }

  void check_not_lost() const {
    if (gpu_->lost) fail(ErrorKind::device_lost, "lost");
  }

  FakeGpu* gpu_;
  Handle last_ = 0;
  std::set<Handle> unsubmitted_;
};

}  // namespace wgk
