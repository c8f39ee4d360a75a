"""From GenAI's builder: SmolLM2 and whisper-tiny with their weights, and small seeded decoders."""

import json
import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
import onnxruntime_genai.models
import tokenizers
import torch
import transformers
from huggingface_hub import hf_hub_download, snapshot_download
from scipy.signal import resample_poly

sys.path += onnxruntime_genai.models.__path__  # The builder imports its parts by their bare names.
import builder

PYTORCH_FILES = ["*.json", "*.txt", "model.safetensors"]
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
PHONEMES = "plˈiːz ˈoʊpən ðə wˈɪndoʊ."  # noqa: RUF001
SIZES = {
    "vocab_size": 256,
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 64,
    "initializer_range": 0.25,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
WINDOWED = {"head_dim": 32, "query_pre_attn_scalar": 24, "sliding_window": 8}
LONG_ROPE = {"type": "longrope", "short_factor": [1.0] * 8, "long_factor": [3.0] * 8}
ARCHITECTURES = {
    "qwen2": ("qwen2", {"tie_word_embeddings": True}),
    "qwen3": ("qwen3", {"tie_word_embeddings": True, "head_dim": 32}),
    "phi3": ("phi3", {"original_max_position_embeddings": 64, "sliding_window": 8}),
    "phi3_long": ("phi3", {"original_max_position_embeddings": 16, "rope_parameters": LONG_ROPE}),
    "gemma2": ("gemma2", WINDOWED | {"attn_logit_softcapping": 5.0}),
    "gemma3": ("gemma3_text", WINDOWED | {"layer_types": ["sliding_attention", "full_attention"]}),
}
# The precision, the provider and the builder's options.
FORMS = {
    "float": ("fp32", "cpu", []),
    "int4": ("int4", "cpu", ["shared_embeddings=false", "prune_lm_head=true"]),
    "half": ("fp16", "webgpu", ["prune_lm_head=true"]),
    "webgpu": ("int4", "webgpu", ["op_types_to_quantize=MatMul/Gather"]),
    "captured": ("int4", "webgpu", ["enable_webgpu_graph=true", "use_webgpu_fp32=true"]),
}


def export(source, folder, precision, provider, options):
    with tempfile.TemporaryDirectory() as cache:
        arguments = (None, str(source), str(folder), precision, provider, cache)
        options = builder.parse_extra_options(*arguments, ["hf_token=false", *options])
        config = options["hf_details"]["hf_config"]
        if (
            config.model_type == "gemma3_text"
        ):  # The builder reads these as transformers 4 had them.
            by_layer = config.rope_parameters
            config.rope_parameters = by_layer["full_attention"]
            config.rope_local_base_freq = by_layer["sliding_attention"]["rope_theta"]
        builder.create_model(*arguments, **options)


def save_seeded(kind, settings, folder):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZES | settings)
    network = transformers.AutoModelForCausalLM.from_config(config)
    with torch.no_grad():
        for weight in network.parameters():
            if weight.ndim == 1:  # Biases and scales start as zeros and ones, which hide faults.
                weight += 0.25 * torch.randn_like(weight)
        # Otherwise a head that shares the embeddings only ever repeats the last token.
        network.model.norm.weight.normal_(-1 if "gemma" in kind else 0, 1)
    network.save_pretrained(folder)
    words = tokenizers.Tokenizer(tokenizers.models.BPE({"a": 0}, []))
    transformers.PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(folder)


def speech(rate):
    """A Piper voice says "Please open the window.", with no noise and between two pauses."""
    voice, about = (hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json"))
    settings = json.loads(Path(about).read_bytes())
    ids = [settings["phoneme_id_map"][sign][0] for sign in "_".join(f"^{PHONEMES}$")]
    inputs = {"input": [ids], "input_lengths": [len(ids)], "scales": [0.0, 1.0, 0.0]}
    sound = onnxruntime.InferenceSession(voice).run(None, inputs)[0].ravel()
    return np.pad(resample_poly(sound, rate, settings["audio"]["sample_rate"]), rate // 2)


def main(folder):
    logging.disable(logging.INFO)
    for name, (kind, settings) in ARCHITECTURES.items():
        with tempfile.TemporaryDirectory() as source:
            save_seeded(kind, settings, source)
            for form, (precision, provider, options) in FORMS.items():
                target = folder / f"{name}-{form}"
                export(source, target, precision, provider, options)
                # On the CPU, ONNX Runtime cannot normalise queries and keys inside attention.
                if provider == "webgpu" and name in ("qwen3", "gemma3"):
                    apart = [*options, "fuse_qk_norm_gqa=false"]
                    export(source, target / "for_oracle", precision, provider, apart)
    smollm2 = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=PYTORCH_FILES)
    export(smollm2, folder / "smollm2-float", *FORMS["float"])
    export(smollm2, folder / "smollm2-half", *FORMS["half"])

    whisper = snapshot_download("openai/whisper-tiny", allow_patterns=PYTORCH_FILES)
    export(whisper, folder / "whisper", *FORMS["float"])
    listener = transformers.WhisperFeatureExtractor.from_pretrained(whisper)
    features = listener(speech(listener.sampling_rate), sampling_rate=listener.sampling_rate)
    np.save(folder / "whisper/features.npy", features.input_features)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
