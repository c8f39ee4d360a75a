#pragma once

#include <emscripten/val.h>

#include <functional>
#include <span>
#include <type_traits>
#include <utility>

#include "core/numbers.h"
#include "wgk/error.h"

namespace wgk::web {

using emscripten::val;

/// JavaScript's side of a backend: the `Host` of web/src/host.ts.
class Host {
 public:
  explicit Host(val function) : function_(std::move(function)) {}

  /// Throws the error that the command returns, if it does.
  template <class... Args>
  val operator()(const char* command, const Args&... arguments) const {
    return checked(function_(val(command), crossing(arguments)...));
  }

 private:
  /// An Int would arrive as a BigInt.
  static double crossing(Int value) { return static_cast<double>(value); }
  template <class T>
  static const T& crossing(const T& value) {
    return value;
  }
  static val checked(val result);

  val function_;
};

inline Int integer_of(const val& number) { return static_cast<Int>(number.as<double>()); }

/// A Uint8Array over `bytes`. It holds only until the next allocation.
val view_of(std::span<const std::byte> bytes);

/// The result of `work`, or the WgkError that stands for what it throws.
val returning_errors(const std::function<val()>& work);

/// `Exported<&Class::method>::call` is the method as JavaScript calls it: errors are returned.
template <auto Method>
struct Exported;

template <class Class, class Result, class... Args, Result (Class::*Method)(Args...)>
struct Exported<Method> {
  static val call(Class& self, Args... arguments) {
    return returning_errors([&] {
      if constexpr (std::is_void_v<Result>) {
        (self.*Method)(arguments...);
        return val::undefined();
      } else {
        return val((self.*Method)(arguments...));
      }
    });
  }
};

}  // namespace wgk::web
