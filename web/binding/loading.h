#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "binding/library.h"
#include "onnx/skimmer.h"

namespace wgk::web {

/// One model on its way in: the `Loading` of web/src/native.ts. JavaScript writes large weights
/// straight to the device, so they never pass through this module's memory.
class Loading {
 public:
  /// The library must outlive it.
  explicit Loading(Library& library) : library_(&library) {}

  /// Gives how many bytes it has taken, and the length of the payload that follows them, if any.
  val feed(const val& bytes);
  /// The caller has passed that payload.
  void pass();
  /// Once the file has ended: the pieces of it, and of external data, that the model needs.
  val finish();

  /// A piece's contents, as bytes or as a tensor's Id.
  void provide(const val& piece, const val& contents);
  /// Gives the model's id, inputs and outputs.
  val build();

 private:
  using Place = std::tuple<std::optional<std::string>, Int, Int>;
  static Place place_of(const onnx::Extent& extent, const TensorType& type);

  Library* library_;
  onnx::Skimmer skimmer_;
  std::string model_;
  std::map<Place, val> bytes_;
  std::map<Place, Value> tensors_;
};

}  // namespace wgk::web
