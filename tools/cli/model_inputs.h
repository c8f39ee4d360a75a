#pragma once

#include <map>
#include <string>
#include <utility>

#include "arguments.h"
#include "onnx/session.h"

namespace wgk::cli {

using NamedArrays = std::map<std::string, Array>;

/// Splits NAME=VALUE. `form` is how the option is written, for the message.
std::pair<std::string, std::string> name_and_value(const std::string& pair, std::string_view form);

/// The files of --in.
NamedArrays given_arrays(const Arguments& arguments);

/// Those, and zeros for each other input, of the shape that --shape or the model gives it.
NamedArrays arrays_or_zeros(const Arguments& arguments, const std::vector<Port>& inputs);

onnx::NamedValues uploaded(Engine& engine, const NamedArrays& arrays);

}  // namespace wgk::cli
