#pragma once

#include <cstdio>
#include <mutex>

namespace wgk::native {

/// While it looks for adapters, Dawn writes warnings that concern no user straight to `stderr`,
/// and has no setting against that. As long as one of these lives, lines of its thread that start
/// with "Warning: " are dropped. All other output passes. It needs glibc, and else does nothing.
class WithoutDawnWarnings {
 public:
  WithoutDawnWarnings();
  WithoutDawnWarnings(const WithoutDawnWarnings&) = delete;
  WithoutDawnWarnings& operator=(const WithoutDawnWarnings&) = delete;
  WithoutDawnWarnings(WithoutDawnWarnings&&) = delete;
  WithoutDawnWarnings& operator=(WithoutDawnWarnings&&) = delete;
  ~WithoutDawnWarnings();

 private:
  std::unique_lock<std::mutex> lock_;
};

}  // namespace wgk::native
