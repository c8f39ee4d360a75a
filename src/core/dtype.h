#pragma once

#include <string_view>
#include <vector>

#include "wgk/types.h"

namespace wgk {

/// Those of 8 bits or more, and bool.
const std::vector<DType>& all_dtypes();
/// all_dtypes(), and the integers of 4 and 2 bits.
const std::vector<DType>& dtypes_of_any_width();
DType parse_dtype(std::string_view name);
/// From a value of ONNX's TensorProto.DataType.
DType dtype_from_onnx(std::int64_t number);

bool is_float(DType dtype);
bool is_signed_integer(DType dtype);
/// How many of an element's bits count: 4 for int4, and 8 for bool.
std::size_t bits_of(DType dtype);
inline bool is_sub_byte(DType dtype) { return bits_of(dtype) < 8; }

/// The least and the greatest value of an integer dtype of at most 32 bits.
std::int64_t lowest(DType dtype);
std::int64_t highest(DType dtype);

/// The unsigned integer of `bytes` bytes: how kernels see values that they only move.
DType bits_dtype(std::size_t bytes);

}  // namespace wgk
