"""whisper-tiny as GenAI's builder exports it, against ONNX Runtime on the CPU."""

import numpy as np
from judge import oracle, relative_error
from tokenizers import Tokenizer

import wgk

OPENING = "<|startoftranscript|><|en|><|transcribe|><|notimestamps|>"
END = 50257
HEADS, FEATURES = 6, 64


def transcribe(encode, decode, features, opening):
    """Gives each step's logits. The caches stay where the two functions leave them."""
    heard = encode({"audio_features": features})
    caches = {name.replace("present", "past"): heard[name] for name in heard if "cross" in name}
    empty = np.zeros((1, HEADS, 0, FEATURES), np.float32)
    caches |= {name.replace("cross", "self"): empty for name in caches}
    steps, tokens = [], opening
    while tokens != [END] and len(steps) < 12:
        outputs = decode({"input_ids": np.array([tokens], np.int32), **caches})
        steps.append(np.asarray(outputs.pop("logits"))[0, -1])
        caches |= {name.replace("present", "past"): cache for name, cache in outputs.items()}
        tokens = [steps[-1].argmax()]
    return np.array(steps)


def by_name(session):
    names = [port.name for port in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(None, inputs), strict=True))


def test_whisper_transcribes_speech(gpu, exported, tested):
    folder = exported("genai") / "whisper"
    files = [folder / "encoder.onnx", folder / "decoder.onnx"]
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    opening = tokenizer.encode(OPENING, add_special_tokens=False).ids
    given = (np.load(folder / "features.npy"), opening)

    expected = transcribe(*(by_name(oracle(file)) for file in files), *given)
    logits = transcribe(*(wgk.Model(file, gpu).run for file in files), *given)
    assert tokenizer.decode(logits.argmax(-1).tolist()[:-1]) == " Please open the window."
    error = relative_error(logits, expected)
    tested("openai/whisper-tiny", "GenAI's builder; it transcribes a sentence", error, 1e-4)
