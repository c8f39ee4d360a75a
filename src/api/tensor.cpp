#include "wgk/tensor.h"

#include "core/text.h"
#include "runtime/engine.h"

namespace wgk {
namespace {

const TensorData& data_of(const Value& value) {
  if (!value) refuse("this Tensor holds nothing: it is default-constructed or moved from");
  return *value;
}

}  // namespace

DType Tensor::dtype() const { return data_of(data_).type.dtype; }
const Shape& Tensor::shape() const { return data_of(data_).type.shape; }
std::int64_t Tensor::size() const { return data_of(data_).type.size(); }

void Tensor::read_bytes(std::span<std::byte> out) const {
  const TensorData& data = data_of(data_);
  if (std::ssize(out) != data.type.bytes()) {
    refuse("read: room for {} bytes was given, but {} {} takes {}", out.size(), dtype(), shape(),
           data.type.bytes());
  }
  data.engine->read(data, out);
}

void Tensor::expect(DType asked) const {
  if (asked != dtype()) refuse("read: the tensor is {}, but {} was asked for", dtype(), asked);
}

}  // namespace wgk
