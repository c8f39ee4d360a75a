#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/numbers.h"
#include "core/text.h"

namespace wgk::onnx {

/// Gathers all that keeps a model from running, for one error.
class Obstacles {
 public:
  void add_missing(const std::string& op) { ++missing_[op]; }
  /// Errors with one message count as one.
  void add(std::string_view where, const Error& error);

  /// Runs `work`. Notes what it finds unsupported, and throws any other error with `where`.
  template <class Work>
  bool attempt(std::string_view where, const Work& work) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unsupported) fail(error.kind(), "{}: {}", where, error.what());
      add(where, error);
      return false;
    }
  }

  [[nodiscard]] bool empty() const { return missing_.empty() && errors_.empty(); }
  void throw_if_any() const;

 private:
  struct Seen {
    std::string first;
    Int count = 0;
  };

  std::map<std::string, Int> missing_;
  std::map<std::string, Seen> errors_;
  ErrorKind kind_ = ErrorKind::invalid_argument;
};

}  // namespace wgk::onnx
