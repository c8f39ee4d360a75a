#pragma once

// Turns a decoder that makes longer caches at each step into one that writes them in place.

#include <span>
#include <unordered_map>

#include "generate/decoder_ports.h"
#include "onnx/node_writer.h"

namespace wgk::generate {

/// How often the nodes of the main body read each value.
std::unordered_map<ValueId, Int> count_uses(const graph::Graph& graph);

/// Whether each cache grows by a GroupQueryAttention alone, or each by a Concat.
bool caches_in_place(const graph::Graph& decoder, const DecoderPorts& ports);

/// Makes those nodes write into `fixed`. `cached` and `total` are int64 scalars: the positions
/// before the step and after it.
void write_in_place(const DecoderPorts& ports, std::span<const Value> fixed, ValueId cached,
                    ValueId total, onnx::NodeWriter& writer);

}  // namespace wgk::generate
