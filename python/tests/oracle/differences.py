"""Where wgk means to differ from both oracles. Each entry steers a sample clear of its difference,
and so leaves the rest of it to be judged. docs/operators.md says what wgk does there."""

import ml_dtypes
import numpy as np

DIFFERENCES = []


def difference(*ops):
    def note(avoid):
        DIFFERENCES.append((ops, avoid))
        return avoid

    return note


def avoid_differences(sample):
    for ops, avoid in DIFFERENCES:
        if sample.op.name in ops:
            avoid(sample)


def is_float(x):
    return x is not None and "float" in x.dtype.name


@difference("Div", "Mod")
def integer_division_never_traps(sample):
    a, b = sample.inputs
    if b.dtype.kind in "iu":
        b[b == 0] = 1
        a[a == np.iinfo(a.dtype).min] = 1


@difference("Cast", "CastLike")
def a_float_out_of_an_integers_range_saturates(sample):
    """ONNX leaves it undefined."""
    x = sample.inputs[0]
    to = np.dtype(sample.attributes.get("to") or sample.inputs[1].dtype)
    if "int" in to.name and "float" in x.dtype.name:
        wide, limits = x.astype(float), ml_dtypes.iinfo(to)
        x[~((wide > limits.min - 1) & (wide < limits.max + 1))] = 1


@difference("QuantizeLinear", "DynamicQuantizeLinear")
def infinity_saturates_and_nan_is_the_least_value(sample):
    """ONNX leaves both open, and its reference overflows an int32 on the way."""
    x = sample.inputs[0]
    x[~np.isfinite(x)] = 1


@difference("MatMulIntegerToFloat", "DynamicQuantizeMatMul", "FusedMatMulInteger")
def an_empty_sum_of_integers_is_0(sample):
    """ONNX Runtime leaves the result unwritten."""
    a, b = sample.inputs[:2]
    if a.shape[-1] == 0:
        sample.inputs[:2] = (
            np.ones((*a.shape[:-1], 1), a.dtype),
            np.ones([*b.shape[:-2], 1, *b.shape[1:][-1:]], b.dtype),
        )


@difference("QLinearConv")
def the_result_may_have_another_sign_than_x(sample):
    """ONNX Runtime refuses that, and ONNX's reference has scales for channels only in 2-D."""
    if sample.inputs[0].ndim != 4:
        sample.inputs[7] = sample.inputs[7].astype(sample.inputs[0].dtype)


@difference("Pow")
def an_integers_power_wraps_and_is_0_for_a_negative_exponent(sample):
    """ONNX Runtime goes through a double, and ONNX's reference refuses a negative exponent."""
    base, exponent = sample.inputs
    if base.dtype.kind == "i":
        sample.inputs = [np.asarray(np.fmod(base, 4)), np.asarray(exponent % 4)]


@difference("ReduceMean", "ReduceL2", "ReduceSumSquare")
def integers_are_summed_in_64_bits_and_wrap(sample):
    """ONNX Runtime saturates. ONNX's reference wraps sooner, or gives a wider dtype."""
    if sample.inputs[0].dtype.kind in "iu":
        sample.inputs[0] = np.asarray(np.fmod(sample.inputs[0], 100), np.int32)


@difference("ConvTranspose")
def same_padding_lengthens_the_end_where_a_kernel_is_shorter_than_its_stride(sample):
    """ONNX Runtime gives a shorter output than ONNX specifies, and ONNX's reference shifts it."""
    strides = sample.attributes.get("strides", [1])
    if np.any(np.less(sample.inputs[1].shape[2:], strides)):
        sample.attributes.pop("auto_pad", None)


@difference("SkipLayerNormalization")
def the_mean_of_a_row_with_an_infinity_is_infinite(sample):
    """As in LayerNormalization. ONNX Runtime's running mean gives NaN."""
    if sample.attributes.get("num_outputs", 1) > 1:
        for x in sample.inputs:
            if x is not None:
                x[np.isinf(x)] = np.nan


@difference("EmbedLayerNormalization")
def a_negative_id_counts_from_the_end(sample):
    """As in Gather. ONNX Runtime refuses a word's, and reads outside the table for a position's."""
    for x in sample.inputs:
        if x is not None and x.dtype.kind == "i":
            x[x < 0] = 0


@difference("MaxPool", "AveragePool", "LpPool", "ChannelsLastPool")
def same_padding_covers_the_dilated_window_and_is_never_negative(sample):
    """As ONNX specifies. ONNX Runtime leaves the dilation out, and refuses a negative padding."""
    attributes = sample.attributes
    if not attributes.get("auto_pad", "").startswith("SAME"):
        return
    kernel = np.array(attributes["kernel_shape"])
    sizes = np.array(sample.inputs[0].shape[1 if "op" in attributes else 2 :][: len(kernel)])
    extent = (kernel - 1) * attributes.get("dilations", 1) + 1
    total = extent - 1 - (sizes - 1) % attributes.get("strides", 1)
    if "dilations" in attributes or min(total) < 0:
        total = np.maximum(total, 0)
        before = (total + (attributes.pop("auto_pad") == "SAME_LOWER")) // 2
        attributes["pads"] = [*before.tolist(), *(total - before).tolist()]


@difference("Resize")
def coordinates_are_float32(sample):
    """As in ONNX Runtime, which interpolates only some axes. ONNX's reference has float64 ones."""
    x = sample.inputs[0]
    if sample.attributes["mode"] != "nearest" and is_float(x):
        sample.bounds[0][0] += 2**-21 * max(x.shape)
    if x.ndim == 1:
        sample.inputs[0] = x[np.newaxis]
        sample.attributes["axes"] = [1]


@difference("AffineGrid")
def an_axis_of_size_1_has_the_coordinate_0(sample):
    """As in PyTorch. With align_corners, ONNX Runtime gives it 1 and ONNX's reference -1."""
    if 1 in sample.attributes["size"][2:]:
        sample.attributes["align_corners"] = 0


@difference("NonMaxSuppression", "NonMaxSuppressionCount")
def a_nan_is_the_greatest_score(sample):
    """As in TopK. The oracles sort with a comparison that leaves its place to chance."""
    scores = sample.inputs[1]
    scores[np.isnan(scores)] = 1


@difference("GroupNormalization")
def the_variance_is_taken_about_the_mean(sample):
    """ONNX's function subtracts the mean's square, which cancels in a small group."""
    x = sample.inputs[0]
    sample.inputs[0] = np.concatenate([x, -x / 2], axis=-1)


@difference("BiasGelu", "FastGelu")
def the_bias_may_broadcast(sample):
    """ONNX Runtime takes only a vector as long as the last axis."""
    x, *bias = [np.atleast_1d(x) for x in sample.inputs if x is not None]
    sample.inputs = [x, *(np.resize(each, x.shape[-1]) for each in bias)]


@difference("MatMulNBits", "FusedMatMulNBits", "MatMulNBitsMlp", "MatMulNBitsQkv")
def an_infinite_scale_or_zero_point_counts_as_nan(sample):
    for spec, x in zip(sample.op.inputs, sample.inputs, strict=False):
        if is_float(x) and spec.name.endswith(("scales", "zero_points")):
            x[np.isinf(x)] = np.nan


@difference("QuickGelu")
def a_small_sigmoid_keeps_its_relative_precision(sample):
    """ONNX Runtime's is off by 1e-7 whatever its size, and a large input multiplies that."""
    x = sample.inputs[0]
    x[np.isfinite(x) & (x < -8)] = -8


@difference("FusedMatMul", "TransposeMatMul", "FusedProduct")
def a_is_transposed_before_a_vector_too(sample):
    """ONNX Runtime reads A in the order that it is stored. test_against_numpy.py covers this."""
    if sample.attributes["transA"] and sample.inputs[1].ndim == 1:
        sample.inputs[1] = sample.inputs[1][:, np.newaxis]
        sample.attributes["transB"] = 0


@difference("Unique", "UniqueCount")
def every_nan_is_one_value(sample):
    """As in NumPy's flat unique. In ONNX Runtime, what a NaN equals depends on what came before."""
    x = sample.inputs[0]
    x[x != x] = 1


@difference("OneHot")
def a_float_index_loses_its_fraction(sample):
    """As ONNX specifies. Its reference compares the float, and ONNX Runtime has few dtypes."""
    x = sample.inputs[0]
    sample.inputs[0] = np.asarray(x.astype(np.int64).astype(x.dtype))


@difference("GatedAdd")
def the_product_is_rounded_to_float16(sample):
    """As in ONNX Runtime, but only if it is given float16, which exact bounds see to."""
    if sample.inputs[0].dtype == np.float16:
        sample.bounds = [None]


@difference("Gemm")
def an_alpha_of_0_hides_nan_and_infinity(sample):
    """As in BLAS."""
    if sample.attributes["alpha"] == 0:
        for x in sample.inputs[:2]:
            x[~np.isfinite(x)] = 1


@difference("GroupQueryAttention", "CachedAttention")
def any_batch_may_be_padded_and_the_unused_cache_stays(sample):
    """ONNX Runtime pads only a first prompt, takes later prompts one at a time, and keeps the rest
    of the cache only where the past and the present share a buffer."""
    inputs = sample.inputs
    queries = inputs[0].shape[1]
    if queries > 1:
        for place in (0, 1, 2, 3, 4, 5, 9):
            if place < len(inputs) and inputs[place] is not None:
                inputs[place] = inputs[place][:1]
    inputs[5] = np.maximum(inputs[5], queries - 1)
    for past in inputs[3:5]:
        for batch, last in enumerate(inputs[5] if past is not None else []):
            past[batch, :, last + 1 - queries :] = 0


@difference("GroupQueryAttention")
def the_past_counts_without_a_present_too(sample):
    """ONNX Runtime then reads only the new keys."""
    if sample.attributes["num_outputs"] == 1:
        sample.attributes["num_outputs"] = 3
        sample.bounds *= 3


@difference("SparseAttention")
def any_batch_may_be_padded_and_a_query_may_see_no_block(sample):
    """The oracle is GroupQueryAttention, which has the limits above."""
    inputs = sample.inputs
    queries = inputs[0].shape[1]
    for place in (0, 1, 2, 3, 4, 8) if queries > 1 else ():
        inputs[place] = None if inputs[place] is None else inputs[place][:1]
    sample.attributes["num_outputs"] = 1
    del sample.bounds[1:]
    offsets, entries = inputs[5:7]
    offsets += np.arange(offsets.shape[1], dtype=np.int32)
    inputs[6] = np.pad(entries, [(0, 0), (0, offsets.shape[1])], "wrap")
    np.put_along_axis(inputs[6], offsets[:, :-1], 0, axis=1)


@difference("PagedAttention")
def tokens_may_go_to_any_slot(sample):
    """The oracle has no pages. The operator's cases check the slots and the cache."""
    sample.inputs[10:11] = [None] * len(sample.inputs[10:11])
    sample.attributes["num_outputs"] = 1
    del sample.bounds[1:]
    if not sample.attributes["is_causal"]:
        sample.attributes["local_window_size"] = -1


@difference("Attention", "GroupQueryAttention", "CachedAttention", "MultiHeadAttention")
@difference("PackedAttention", "PackedMultiHeadAttention", "PagedAttention", "SparseAttention")
@difference("DecoderMaskedMultiHeadAttention")
def a_hidden_keys_score_may_be_anything(sample):
    """The oracles add minus infinity to it, which leaves a NaN as it is."""
    for x in sample.inputs:
        if is_float(x):
            x[~np.isfinite(x)] = 1


@difference("MultiHeadAttention")
def every_form_of_an_input_goes_with_every_other(sample):
    """ONNX Runtime's CPU kernel has fewer masks, cannot infer the type of the fourth output, and
    ends the process where there are no new keys. It ignores a past beside keys with four axes, and
    lets the last query of a unidirectional call see keys that come after it."""
    sample.attributes["num_outputs"] = 3
    sample.bounds = sample.bounds[:1] * 3
    inputs = sample.inputs
    inputs += [None] * (8 - len(inputs))
    mask = inputs[4]
    if mask is not None and (mask.ndim == 4 or mask.shape == (2 * len(inputs[0]),)):
        inputs[4] = None
    query, key = inputs[0], inputs[0] if inputs[1] is None else inputs[1]
    if key.size == 0 or (key.ndim == 4 and inputs[6] is not None):
        sample.inputs = [query] * 3 if query.ndim == 3 else [query]
        sample.attributes.pop("past_sequence_length", None)
    elif key.shape[2 if key.ndim == 4 else 1] != query.shape[1]:
        sample.attributes["unidirectional"] = 0


@difference("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike")
def noise_comes_from_another_generator(sample):
    """So only a spread of 0 compares. test_random.py holds the draws to their distributions."""
    normal = "mean" in sample.attributes
    sample.attributes |= {"scale": 0.0} if normal else {"high": sample.attributes["low"]}


@difference("Bernoulli", "Multinomial", "Dropout")
def choices_come_from_another_generator(sample):
    """So only certain ones compare."""
    x = sample.inputs[0]
    if sample.op.name == "Bernoulli":
        x[...] = x > 0
    elif sample.op.name == "Multinomial":
        x[np.arange(len(x)), x.argmax(1)] = 1000
    elif sample.attributes["training_mode"]:
        sample.attributes["ratio"] = np.zeros((), np.float32)


@difference("RNN", "GRU", "LSTM")
def every_option_goes_with_the_batch_first(sample):
    """Only ONNX's reference has that layout, and it ignores these."""
    if sample.attributes.get("layout"):
        sample.inputs[4:5] = [None]
        for name in ("clip", "input_forget", "activations"):
            sample.attributes.pop(name, None)


@difference("DynamicQuantizeLSTM")
def each_sequences_state_is_quantized_alone(sample):
    """ONNX Runtime quantizes as many together as a thread takes, and X only up to the longest."""
    for place in (0, 5, 6):
        if sample.inputs[place] is not None:
            sample.inputs[place] = sample.inputs[place][:, :1]
    sample.inputs[4] = None
    # It also takes only one zero point for a direction, and for int8 by column only 0.
    for zero_point in sample.inputs[9::2]:
        if zero_point.ndim == 2:
            zero_point[...] = zero_point.dtype == np.uint8
