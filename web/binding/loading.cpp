#include "binding/loading.h"

#include <utility>

#include "binding/values.h"

namespace wgk::web {

val Loading::feed(const val& bytes) {
  std::vector<std::byte> copy(bytes["length"].as<std::size_t>());
  view_of(copy).call<void>("set", bytes);
  val fed = val::object();
  fed.set("taken", skimmer_.feed(copy));
  fed.set("payload", static_cast<double>(skimmer_.payload_left()));
  return fed;
}

void Loading::pass() { skimmer_.pass(skimmer_.payload_left()); }

val Loading::finish() {
  model_ = std::move(skimmer_).finish();
  return array_from(onnx::pieces_needed(model_), [](const onnx::Piece& needed) {
    val piece = val::object();
    if (needed.extent.file) piece.set("file", std::string(*needed.extent.file));
    piece.set("offset", static_cast<double>(needed.extent.offset));
    piece.set("length", static_cast<double>(needed.bytes));
    piece.set("onHost", needed.on_host);
    return piece;
  });
}

Loading::Place Loading::place_of(const onnx::Extent& extent, const TensorType& type) {
  return {std::optional<std::string>(extent.file), extent.offset, type.bytes()};
}

void Loading::provide(const val& piece, const val& contents) {
  Place place{std::nullopt, integer_of(piece["offset"]), integer_of(piece["length"])};
  if (piece["file"].isString()) std::get<0>(place) = piece["file"].as<std::string>();
  if (contents.isNumber()) {
    tensors_.emplace(std::move(place), library_->tensor(contents.as<Library::Id>()));
  } else {
    bytes_.emplace(std::move(place), contents);
  }
}

val Loading::build() {
  const auto read = [&](const onnx::Extent& extent, const TensorType& type) {
    Array array(type);
    const val& bytes = bytes_.at(place_of(extent, type));
    view_of(array.bytes()).call<void>("set", bytes);
    return array;
  };
  const auto upload = [&](const onnx::Extent& extent, const TensorType& type) {
    return wgk::view_of(*tensors_.at(place_of(extent, type)), type);
  };
  return library_->add_model(model_, {read, upload});
}

}  // namespace wgk::web
