"""Usage: speak.py SENTENCE FILE.wav

Speaks a sentence into a WAV file, with a Piper voice. Needs `pip install huggingface_hub`, and
downloads 64 MB once. The program espeak-ng turns the words into phonemes. You may instead write
the phonemes yourself, in the International Phonetic Alphabet and between slashes.
"""

import json
import subprocess
import sys
import unicodedata
import wave
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

import wgk

REPOSITORY = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def phonemes_of(sentence: str, language: str) -> str:
    if sentence.startswith("/") and sentence.endswith("/"):
        return sentence.strip("/")
    command = ["espeak-ng", "-q", "--ipa", "-v", language, "--stdin"]
    clauses = subprocess.check_output(command, input=sentence, encoding="utf-8")
    return ", ".join(clauses.strip().splitlines()) + "."


def main(sentence: str, file: str) -> None:
    voice = json.loads(Path(hf_hub_download(REPOSITORY, f"{VOICE}.json")).read_bytes())
    table, settings = voice["phoneme_id_map"], voice["inference"]
    phonemes = unicodedata.normalize("NFD", phonemes_of(sentence, voice["espeak"]["voice"]))
    # The voice was trained with marks for the start and the end, and a blank between phonemes.
    marked = "_".join(["^", *(each for each in phonemes if each in table), "$"])
    ids = np.array([[table[each][0] for each in marked]], np.int64)
    scales = [settings[name] for name in ("noise_scale", "length_scale", "noise_w")]

    model = wgk.Model(hf_hub_download(REPOSITORY, VOICE))
    length = np.array([ids.size], np.int64)
    outputs = model.run(
        {"input": ids, "input_lengths": length, "scales": np.array(scales, np.float32)}
    )
    sound = np.asarray(outputs["output"])

    with wave.open(file, "wb") as out:
        out.setnchannels(1)
        out.setsampwidth(2)
        out.setframerate(voice["audio"]["sample_rate"])
        out.writeframes((sound.clip(-1, 1) * 32767).astype("<i2").tobytes())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
