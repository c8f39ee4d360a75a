#pragma once

#include <string_view>
#include <vector>

#include "wgk/tensor.h"
#include "wgk/types.h"

namespace wgk {

/// Any operator by its ONNX name, with inputs in ONNX's order. Tensor() skips an optional input.
/// It checks the call, enqueues it on its inputs' device, and returns at once.
std::vector<Tensor> call(std::string_view op, const std::vector<Tensor>& inputs,
                         const Attributes& attributes = {});

}  // namespace wgk
