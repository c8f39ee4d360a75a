"""The options of a session and of a run."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

import wgk

_DATA_FOLDER = "session.model_external_initializers_file_folder_path"


def accepted(*arguments: Any, **keywords: Any) -> None:
    """This means nothing to wgk."""


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(enum.IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


@dataclasses.dataclass(slots=True)
class _Options:
    logid: str = ""
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    _entries: dict[str, str] = dataclasses.field(default_factory=dict)

    def _add_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def _entry(self, key: str) -> str:
        if key not in self._entries:
            raise wgk.ArgumentError(f"there is no entry {key}; there are {list(self._entries)}")
        return self._entries[key]


@dataclasses.dataclass(slots=True)
class RunOptions(_Options):
    """With `terminate` set, no run starts. The rest means nothing to wgk."""

    terminate: bool = False
    only_execute_path_to_fetches: bool = False

    add_run_config_entry = _Options._add_entry
    get_run_config_entry = _Options._entry


@dataclasses.dataclass(slots=True)
class SessionOptions(_Options):
    """Profiling, external data and overrides of sizes take effect. Other settings are accepted."""

    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    inter_op_num_threads: int = 0
    intra_op_num_threads: int = 0
    optimized_model_filepath: str = ""
    profile_file_prefix: str = "onnxruntime_profile_"
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True
    _sizes: dict[str, int] = dataclasses.field(default_factory=dict)
    _files: dict[str, Any] = dataclasses.field(default_factory=dict)

    add_session_config_entry = _Options._add_entry
    get_session_config_entry = _Options._entry
    add_free_dimension_override_by_denotation = register_custom_ops_library = accepted
    add_provider = add_provider_for_devices = set_provider_selection_policy = accepted

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        self._sizes[name] = size

    def add_external_initializers_from_files_in_memory(
        self, names: Sequence[str], buffers: Sequence[Any], lengths: Sequence[int]
    ) -> None:
        for name, buffer, length in zip(names, buffers, lengths, strict=True):
            self._files[name] = np.frombuffer(buffer, np.uint8, length)

    def add_initializer(self, *arguments: Any) -> NoReturn:
        raise wgk.UnsupportedError(
            "wgk cannot replace a model's initializers at load. List them among the model's "
            "inputs, and give them to each run"
        )

    add_external_initializers = add_initializer

    def _external_data(self) -> dict[str, Any]:
        folder = self._entries.get(_DATA_FOLDER)
        # Mapping a file reads none of it.
        beside = [p for p in Path(folder).iterdir() if p.is_file()] if folder else []
        return {p.name: np.memmap(p, mode="r") for p in beside if p.stat().st_size} | self._files
