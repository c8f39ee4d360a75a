"""Usage: int8.py MODEL.onnx MODEL_QUANTIZED.onnx [FOLDER]

Times a text encoder's float32 file beside its int8 one, from host inputs to host outputs, and
writes int8.json. The two files are those of Xenova/all-MiniLM-L6-v2, or any with the same inputs.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import results
from models import timed
from ort_session import open_session
from results import ORT, WGK

import wgk

SIZES = [(1, 128), (8, 128), (32, 128)]
# Of the output's norm. In int8 a rounding can change a code, and that changes many after it.
MOST_ERROR = {"float32": 1e-4, "int8": 1e-1}


def tokens(shape: tuple[int, int]) -> dict[str, Any]:
    ids = np.random.default_rng(0).integers(1000, 20000, shape)
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}


def in_wgk(model: wgk.Model, inputs: dict[str, Any]) -> Any:
    return np.asarray(model.run(inputs)[model.outputs[0].name])


def in_session(session: Any, inputs: dict[str, Any]) -> Any:
    return session.run(None, inputs)[0]


def main() -> None:
    files = dict(zip(MOST_ERROR, map(Path, sys.argv[1:3]), strict=True))
    folder = Path(sys.argv[3]) if sys.argv[3:] else results.FOLDER
    device = wgk.Device("gpu")
    judges = {dtype: onnxruntime.InferenceSession(file) for dtype, file in files.items()}
    contenders: dict[str, Callable[[Path], Callable[..., Any]]] = {
        WGK: lambda file: functools.partial(in_wgk, wgk.Model(file, device)),
        ORT: lambda file: functools.partial(in_session, open_session(file, capture=False)),
    }
    cases: results.Cases = {}
    for who, load in contenders.items():
        loaded = {dtype: load(file) for dtype, file in files.items()}
        for batch, length in SIZES:
            inputs = tokens((batch, length))
            for dtype, run in loaded.items():
                expected = in_session(judges[dtype], inputs)
                error = np.linalg.norm(run(inputs) - expected) / np.linalg.norm(expected)
                if not error <= MOST_ERROR[dtype]:
                    sys.exit(f"{who}, {dtype}: the result is off by {error:.1e} of its norm")
            times = timed({dtype: functools.partial(run, inputs) for dtype, run in loaded.items()})
            print(f"{batch} x {length}, {who}: {times}", flush=True)
            cases.setdefault(f"{batch}x{length}", {})[who] = times
            results.save(folder / "int8.json", {"device": device.name}, cases)


if __name__ == "__main__":
    main()
