#pragma once

#include "generate/decoder_ports.h"

namespace wgk::generate {

/// A decoder's graph for one step, with a mask and positions that it makes for itself.
/// Its inputs are the tokens, as int64 [1, n], the number of cached ones, and then the past caches.
/// Its outputs are the last token's logits, as [1, vocabulary], and then the present caches.
///
/// `fixed` is empty, or has a tensor for each cache. The graph then writes those in place, and has
/// no caches among its inputs and outputs. `several` says whether n may be above 1.
graph::Graph step_graph(graph::Graph decoder, const DecoderPorts& ports,
                        std::span<const Value> fixed, bool several);

}  // namespace wgk::generate
