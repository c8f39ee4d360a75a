#pragma once

#include <string_view>
#include <vector>

#include "wgk/types.h"

namespace wgk {

const std::vector<DType>& all_dtypes();
DType parse_dtype(std::string_view name);
/// From a value of ONNX's TensorProto.DataType.
DType dtype_from_onnx(std::int64_t number);

bool is_float(DType dtype);
bool is_signed_integer(DType dtype);

/// The unsigned integer of `bytes` bytes: how kernels see values that they only move.
DType bits_dtype(std::size_t bytes);

}  // namespace wgk
