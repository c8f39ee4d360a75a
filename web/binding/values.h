#pragma once

// JavaScript values as C++ ones, and back. web/src/arguments.ts has checked their types.

#include "backends/web/host.h"
#include "core/array.h"
#include "core/op.h"

namespace wgk::web {

/// From an object with a `dtype` and a `shape`.
TensorType type_of(const val& object);

/// From one that also has `bytes`, of the right length.
Array array_of(const val& object);

/// From [name, value] pairs.
Attributes attributes_of(const val& entries);

val to_js(const Shape& shape);
val to_js(const TensorType& type);
/// The `Operator` of web/src/native.ts.
val to_js(const Op& op);

template <class Items, class Convert>
val array_from(const Items& items, Convert convert) {
  const val array = val::array();
  for (const auto& item : items) array.call<void>("push", convert(item));
  return array;
}

}  // namespace wgk::web
