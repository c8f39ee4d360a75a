#pragma once

// PyTorch exports a split at sizes that vary as SplitToSequence, with a SequenceAt for each piece.
// A sequence would end the block, and with it every fusion, so each reader cuts its own piece.

#include "graph/graph.h"

namespace wgk::onnx {

/// Writes other nodes for each SequenceAt and SequenceLength of a split in the same body. Readers
/// in a loop keep the sequence, which works out the pieces' lengths only once.
void expand_split_readers(graph::Graph& graph, graph::Body& body);

}  // namespace wgk::onnx
