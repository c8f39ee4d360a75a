#pragma once

// Where the weights come from that a model keeps outside its own file.

#include <functional>
#include <string_view>

#include "core/array.h"
#include "io/files.h"
#include "wgk/model.h"

namespace wgk::onnx {

using DataSource =
    std::function<Array(std::string_view location, Int offset, const TensorType& type)>;

/// Files in the model's folder or below it, judged after following every link and "..".
/// Where the model is itself a link, as in Hugging Face's cache, its target's folder counts too.
DataSource data_beside(const Path& model);

/// `files` must outlive the result.
DataSource data_in(const DataFiles& files);

}  // namespace wgk::onnx
