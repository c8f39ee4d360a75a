"""Bench cases in ONNX Runtime's WebGPU provider, each as a model that repeats one call."""

from __future__ import annotations

import copy
import faulthandler
import functools
import itertools
import multiprocessing
import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx_node import node_of, opset_for
from ort_session import open_session, operators_on_cpu, runner
from workloads import Operands, Spec, Workload

from wgk import _core

NEWEST_OPSET = 24
OLDEST_OPSET = 13
WRITERS = 6
SAMPLES = 5
MOST_SECONDS = 120
# They also compile the shaders.
RUNS_TO_CAPTURE = 3
HEATER = Operands({}, [np.ones((1024, 1024), np.float32)] * 2, [{"shape": [1024, 1024]}])
# The provider has these with channels first and last. Either may be faster.
HAVE_LAYOUTS = re.compile("Conv|Pool|Resize|Upsample|Depth|GridSample|LRN|(Batch|Instance)Norm")


def as_matmul(attrs: Spec, arrays: list[Any]) -> list[Any]:
    """The provider has no TransposeMatMul. It gets MatMul, transposed beforehand, without alpha."""
    flags = (attrs.get("transA"), attrs.get("transB"))
    return [x.swapaxes(-1, -2) if flag and x.ndim > 1 else x for x, flag in zip(arrays, flags)]


def readers(result: str, rank: int, layout: str) -> list[onnx.NodeProto]:
    """A result that nothing reads is never freed, so each call would get fresh memory.

    Shape reads it on the host. A Transpose to the provider's layout cancels the provider's own.
    """
    if layout == "NCHW":
        return [helper.make_node("Shape", [result], [f"{result}_shape"])]
    turned = helper.make_node("Transpose", [result], [f"{result}_t"], perm=[0, *range(2, rank), 1])
    return [turned, *readers(f"{result}_t", rank, "NCHW")]


def model_of(name: str, operands: Operands, calls: int, layout: str) -> onnx.ModelProto:
    """The inputs are weights and the results are dropped, so nothing is transferred."""
    attrs, arrays, outputs = operands
    if name in ("TransposeMatMul", "FusedMatMul"):
        name, attrs, arrays = "MatMul", {}, as_matmul(attrs, arrays)
    if name in ("LSTM", "GRU", "RNN"):
        attrs = {**attrs, "hidden_size": arrays[2].shape[-1]}
    weights = [numpy_helper.from_array(np.ones(1, np.float32), "one")]

    def feed(array: Any) -> str:
        weights.append(numpy_helper.from_array(array, f"x{len(weights)}"))
        return str(weights[-1].name)

    op = _core.op_named(name)
    opset = opset_for(op, attrs, attrs.get("opset", NEWEST_OPSET))
    repeated = node_of(op, attrs, ["" if x is None else feed(x) for x in arrays], opset, feed)
    # The provider never writes the two statistics of a normalisation with a skip.
    written = [not (name.startswith("Skip") and part in (1, 2)) for part in range(len(outputs))]
    nodes = []
    for call in range(calls):
        results = [f"y{call}_{part}" * wanted for part, wanted in enumerate(written)]
        nodes.append(copy.deepcopy(repeated))
        nodes[-1].output.extend(results)
        for result, output in zip(results, outputs):
            nodes += readers(result, len(output["shape"]), layout) if result else []
    # Reading this one value waits for the queue.
    nodes.append(helper.make_node("Neg", ["one"], ["done"], name="done"))
    done = helper.make_tensor_value_info("done", onnx.TensorProto.FLOAT, [1])
    graph = helper.make_graph(nodes, name, [], [done], weights)
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def write_models(workload: Workload, calls: int, folder: Path) -> None:
    """One for each layout, which is its name."""
    folder.mkdir()
    operands = workload.operands()
    for layout in ["NCHW", "NHWC"] if HAVE_LAYOUTS.search(workload.op) else ["NCHW"]:
        model = model_of(workload.op, operands, calls, layout)
        onnx.save(
            model, folder / f"{layout}.onnx", save_as_external_data=True, location=f"{layout}.data"
        )


def session_of(model: Path, *, capture: bool) -> Any:
    # Its optimiser would compute the calls once, on the CPU.
    return open_session(model, capture=capture, optimise=False, layout=model.stem)


def runs_on_gpu(model: Path) -> bool:
    try:
        return operators_on_cpu(session_of(model, capture=False)) <= {"Shape"}
    except Exception:  # Its errors share no other base.
        return False


def lower_opset(path: Path) -> bool:
    """To the newest for which the provider has a kernel. False where there is none."""
    model = onnx.load(path, load_external_data=False)
    node, opset = model.graph.node[0], model.opset_import[0]
    while not runs_on_gpu(path):
        if node.domain or not onnx.defs.has(node.op_type, opset.version):
            return False
        opset.version = onnx.defs.get_schema(node.op_type, opset.version).since_version - 1
        if opset.version < OLDEST_OPSET:
            return False
        onnx.save(model, path)
    return True


def replays_wrongly(path: Path) -> bool:
    """Whether a captured call gives another result, as it does if the provider copies a buffer."""
    model = onnx.load(path)
    graph, call = model.graph, copy.deepcopy(model.graph.node[0])
    first = next((x for x in graph.initializer if x.name in call.input[:1]), None)
    if first is None:
        return False
    values = numpy_helper.to_array(first)
    graph.input.append(helper.make_tensor_value_info(first.name, first.data_type, first.dims))
    graph.initializer.remove(first)
    del graph.node[:]
    graph.node.append(call)
    graph.output[0].CopyFrom(helper.make_empty_tensor_value_info(call.output[0]))
    single = path.parent / "single" / path.name
    single.parent.mkdir(exist_ok=True)
    onnx.save(model, single)

    feeds = {call.input[0]: np.zeros_like(values)}
    try:
        expected = session_of(single, capture=False).run(None, {call.input[0]: values})[0]
        replay = runner(session_of(single, capture=True), feeds, expected, capture=True)
        for _ in range(RUNS_TO_CAPTURE):
            replay()
    except Exception:  # Some first inputs must be constants. The peer gets the benefit of doubt.
        return False
    feeds[call.input[0]] = values
    # Loose, because the threads of a scatter add in any order.
    return not np.allclose(replay(), expected, rtol=1e-2, atol=1e-2, equal_nan=True)


def start(model: Path, *, capture: bool) -> Callable[[], Any]:
    return runner(session_of(model, capture=capture), {}, np.ones(1, np.float32), capture=capture)


@functools.cache
def heater_in(folder: Path) -> Callable[[], Any]:
    onnx.save(model_of("MatMul", HEATER, 20, "NCHW"), folder / "NCHW.onnx")
    return start(folder / "NCHW.onnx", capture=False)


def seconds_of(run: Callable[[], Any], heater: Callable[[], Any]) -> float:
    for _ in range(RUNS_TO_CAPTURE):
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


def time_ways(key: str, folder: Path) -> dict[str, float]:
    """The seconds of a run, with and without graph capture, each in its faster layout."""
    faulthandler.dump_traceback_later(MOST_SECONDS, exit=True)
    models = [model for model in folder.glob("*.onnx") if lower_opset(model)]
    if not models:
        print(f"ONNX Runtime has no WebGPU kernel for {key}", flush=True)
    times: dict[str, float] = {}
    for way, model in itertools.product(("plain", "captured"), models):
        try:
            if way == "captured" and replays_wrongly(model):
                print(f"ONNX Runtime's replay of {key} is wrong, and is not timed", flush=True)
                continue
            seconds = seconds_of(start(model, capture=way == "captured"), heater_in(folder.parent))
            times[way] = min(seconds, times.get(way, seconds))
        except Exception as error:
            print(f"ONNX Runtime cannot run {key}, {way}, {model.stem}: {error}", flush=True)
    faulthandler.cancel_dump_traceback_later()
    return times


def time_all(workloads: list[Workload], calls: dict[str, int]) -> Iterator[tuple[str, Spec]]:
    """Microseconds for each call by the wall clock."""
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(number)) for number in range(len(workloads))]
        counts = [calls[each.key] for each in workloads]
        # All before any is timed, since its host cost would rise on a busy machine.
        with ProcessPoolExecutor(WRITERS, spawn) as writers:
            list(writers.map(write_models, workloads, counts, folders))
        # In a process of its own, so that a crash or a hang loses only one case.
        timer = ProcessPoolExecutor(1, spawn)
        for workload, count, folder in zip(workloads, counts, folders):
            try:
                if times := timer.submit(time_ways, workload.key, folder).result():
                    yield workload.key, {way: 1e6 * each / count for way, each in times.items()}
            except BrokenExecutor:
                print(f"ONNX Runtime crashed on {workload.key}, or took over {MOST_SECONDS} s")
                timer = ProcessPoolExecutor(1, spawn)
            shutil.rmtree(folder)
        timer.shutdown()
