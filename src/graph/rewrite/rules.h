#pragma once

// Each rule looks for a pattern that ends in `last`, and puts one step in the place of that one.
// The pattern's other steps go only if nothing else uses them, so no rule can lose a result.
// A rule may keep more precision, but not change a result that the nodes give exactly.

#include "graph/rewrite/editor.h"

namespace wgk::graph {

/// LayerNormalization and RMSNormalization from means, powers and roots.
void fuse_normalization(Editor& editor, Step& last);
/// Gelu from Erf or from Tanh.
void fuse_gelu(Editor& editor, Step& last);
/// The rotation of heads by their positions, with the Transpose before it.
void fuse_rotation(Editor& editor, Step& last);
/// Two products around a Softmax, with their transpositions, repeated heads, scales and masks.
void fuse_attention(Editor& editor, Step& last);
/// The AppendToCache of the keys and of the values before a FusedAttention.
void fuse_caches(Editor& editor, Step& last);
/// Transpositions before a product, and a scale, a bias and an activation after it.
void fuse_matmul(Editor& editor, Step& last);
/// The scales of a product of 8-bit integers, and a bias and an activation after it.
void fuse_integer(Editor& editor, Step& last);
/// The products that give an attention's Q, K and V from one input become one. It joins their
/// weights, so apply it only where such steps run once.
void fuse_projections(Editor& editor, Step& last);
/// The sum before a LayerNormalization, which then gives that sum too if others read it.
void fuse_skip(Editor& editor, Step& last);
/// A SkipSimplifiedLayerNormalization after a MatMulNBits becomes its two steps, for the next rule.
void split_skip(Editor& editor, Step& last);
/// The RMS normalisation before a MatMulNBits; its bias, activation, gate and residual after it.
void fuse_quantized(Editor& editor, Step& last);
/// A convolution's weights are repacked. It takes a Pad before it, and after it a
/// BatchNormalization, a bias, a residual and an activation.
void fuse_conv(Editor& editor, Step& last);
/// Elementwise steps. Apply it from the end, so that each chain is as long as it can be.
void fuse_chain(Editor& editor, Step& last);

/// Runs chains of convolutions with their channels last.
void choose_layouts(Editor& editor);

/// Keeps float32 from a float16 sum's terms to where its result is applied, as ONNX Runtime does on
/// the CPU. Otherwise a normalisation in a spelling that no rule knows would overflow.
void widen_statistics(Editor& editor);

}  // namespace wgk::graph
