"""Includes point one way: from each layer to those below it."""

import re

from harness import ROOT

# Lowest first. A folder may include itself and any earlier row, but not the others in its own.
LAYERS = [
    ["include/wgk"],
    ["src/core"],
    ["src/io", "src/shader"],
    ["src/ops"],
    ["src/tuning", "src/runtime"],
    ["src/backends", "src/graph"],
    ["src/onnx"],
    ["src/generate"],
    ["src/api"],
    ["tools/cases", "python", "web/binding"],
    ["tools/timing", "tools/fuzz"],
    ["tools/tuner"],
    ["tools/cli", "web/page"],
]
HEIGHTS = {folder: height for height, row in enumerate(LAYERS) for folder in row}
INCLUDE_ROOTS = [ROOT / name for name in ("include", "src", "tools", "web")]


def layer_of(path):
    layers = [folder for folder in HEIGHTS if path.is_relative_to(ROOT / folder)]
    assert layers, f"give the folder of {path} a place in LAYERS"
    return layers[0]


def sources():
    for folder in ("include", "src", "tools", "python", "web/binding", "web/page"):
        yield from (path for path in (ROOT / folder).rglob("*") if path.suffix in (".h", ".cpp"))


def included_by(source):
    for name in re.findall(r'^#include "(.+?)"', source.read_text(), re.M):
        places = [(root / name).resolve() for root in (source.parent, *INCLUDE_ROOTS)]
        yield next(place for place in places if place.exists())


def test_includes_point_down():
    edges = [(source, header) for source in sources() for header in included_by(source)]
    assert len(edges) > 500
    upward = [
        f"{source.relative_to(ROOT)} includes {header.relative_to(ROOT)}"
        for source, header in edges
        if layer_of(source) != layer_of(header)
        and HEIGHTS[layer_of(header)] >= HEIGHTS[layer_of(source)]
    ]
    assert upward == []
