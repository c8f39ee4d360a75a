"""Bench cases in ONNX Runtime's WebGPU provider, each as a model that repeats one call."""

from __future__ import annotations

import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from ort_session import open_session, operators_on_cpu, runner
from workloads import Spec, Workload, values

NEWEST_OPSET = 23
WRITERS = 6
SAMPLES = 5
HEATER = Workload("MatMul", "heater", {}, [{"shape": [1024, 1024], "dtype": "float32"}] * 2)


def opset_for(op: str, attrs: Spec) -> int | None:
    """The newest that takes these attributes. None for an operator that is not ONNX's own."""
    for version in range(NEWEST_OPSET, 8, -1):
        if onnx.defs.has(op, version) and set(attrs) <= set(
            onnx.defs.get_schema(op, version).attributes
        ):
            return version
    return None


def as_matmul(attrs: Spec, arrays: list[Any]) -> list[Any]:
    """The provider has no TransposeMatMul. It gets MatMul, transposed beforehand, without alpha."""
    flags = (attrs.get("transA"), attrs.get("transB"))
    return [x.swapaxes(-1, -2) if flag and x.ndim > 1 else x for x, flag in zip(arrays, flags)]


def write_model(workload: Workload, calls: int, path: Path) -> Path:
    """The inputs are weights and the results are dropped, so nothing is transferred."""
    op, attrs = workload.op, workload.attrs
    arrays = [values(workload, position) for position in range(len(workload.inputs))]
    if op in ("TransposeMatMul", "FusedMatMul"):
        op, attrs, arrays = "MatMul", {}, as_matmul(attrs, arrays)
    attrs = {
        key: float(value) if key in ("alpha", "beta") else value for key, value in attrs.items()
    }
    opset = opset_for(op, attrs)
    inputs = [f"x{position}" for position in range(len(arrays))]
    parts = attrs.get("num_outputs") or len(attrs.get("split", arrays[-1])) if op == "Split" else 1
    domain = "" if opset else "com.microsoft"
    nodes = []
    for call in range(calls):
        results = [f"y{call}_{part}" for part in range(parts)]
        nodes.append(helper.make_node(op, inputs, results, domain=domain, **attrs))
        # A result that nothing reads is never freed, so each call would get fresh memory.
        # Shape reads it on the host.
        nodes += [helper.make_node("Shape", [name], [f"{name}_shape"]) for name in results]
    # Reading this one value waits for the queue.
    nodes.append(helper.make_node("Neg", ["one"], ["done"], name="done"))
    weights = dict(zip(inputs, arrays), one=np.ones(1, np.float32))
    graph = helper.make_graph(
        nodes,
        workload.name,
        [],
        [helper.make_tensor_value_info("done", onnx.TensorProto.FLOAT, [1])],
        [numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    opsets = [helper.make_opsetid("", opset or 13), helper.make_opsetid("com.microsoft", 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), path)
    return path


def start(model: Path, *, capture: bool) -> Callable[[], Any]:
    # Its optimiser would compute the calls once, on the CPU.
    session = open_session(model, capture=capture, optimise=False)
    if operators_on_cpu(session) - {"Shape"}:
        raise RuntimeError("it does not run on the GPU")
    return runner(session, {}, np.ones(1, np.float32), capture=capture)


def seconds_of(run: Callable[[], Any], heater: Callable[[], Any]) -> float:
    for _ in range(3):  # They compile the shaders and capture the graph.
        run()
    warm = time.perf_counter() + 0.1
    while time.perf_counter() < warm:
        heater()
    samples = []
    for _ in range(SAMPLES):
        heater()
        begin = time.perf_counter()
        run()
        samples.append(time.perf_counter() - begin)
    return statistics.median(samples)


def time_all(workloads: list[Workload], calls: dict[str, int]) -> Iterator[tuple[str, Spec]]:
    """Microseconds for each call by the wall clock, with and without graph capture."""
    with tempfile.TemporaryDirectory() as scratch:
        models = [Path(scratch, f"{number}.onnx") for number in range(len(workloads))]
        counts = [calls[each.key] for each in workloads]
        # All before any is timed, since its host cost would rise on a busy machine.
        with ProcessPoolExecutor(WRITERS, multiprocessing.get_context("spawn")) as writers:
            list(writers.map(write_model, workloads, counts, models))
        heater = start(write_model(HEATER, 20, Path(scratch, "heater.onnx")), capture=False)
        for workload, count, model in zip(workloads, counts, models):
            times = {}
            for way, capture in (("plain", False), ("captured", True)):
                try:
                    times[way] = 1e6 * seconds_of(start(model, capture=capture), heater) / count
                except Exception as error:  # Its errors share no other base.
                    print(f"ONNX Runtime cannot run {workload.key}, {way}: {error}")
            model.unlink()
            if times:
                yield workload.key, times
