#pragma once

#include "backends/web/host.h"
#include "runtime/backend.h"

namespace wgk::web {

/// From the `Description` of web/src/adapters.ts.
Capabilities capabilities_of(const val& description);

/// Passes each command on to the Backend of web/src/backend.ts.
class WebBackend final : public Backend {
 public:
  WebBackend(Host host, Capabilities capabilities)
      : host_(std::move(host)), capabilities_(std::move(capabilities)) {}

  /// Goes on without tensor cores where their shader does not compile. Needs a host that can wait.
  void try_matrices();

  [[nodiscard]] const Capabilities& capabilities() const override { return capabilities_; }

  /// A name for an object that JavaScript makes or has. None is used twice.
  Handle next_handle() { return ++last_handle_; }

  Handle create_buffer(Int bytes, BufferUse use) override;
  void destroy_buffer(Handle buffer) noexcept override;
  Handle create_pipeline(const std::string& label, const std::string& wgsl,
                         std::span<const BufferUse> bindings) override;
  Handle create_bind_group(Handle pipeline, std::span<const BufferRange> ranges) override;
  void release_bind_group(Handle group) noexcept override;
  void write(Handle buffer, Int offset, std::span<const std::byte> bytes) override;
  void dispatch(Handle pipeline, Handle bind_group, std::uint32_t x, std::uint32_t y) override;
  void submit() override;
  void start_timer() override;
  void read(Handle buffer, Int offset, std::span<std::byte> out) override;
  void wait() override;
  double stop_timer() override;

 private:
  void send_batch();

  Host host_;
  Capabilities capabilities_;
  Handle last_handle_ = 0;
  /// Dispatches cross to JavaScript together. See dispatchAll there.
  std::vector<std::uint32_t> batch_;
};

}  // namespace wgk::web
