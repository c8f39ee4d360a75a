"""The comparison's table and chart."""

from __future__ import annotations

import re
from html import escape
from statistics import geometric_mean
from typing import NamedTuple

from workloads import Spec

# For each contender, for each case, its times by clock.
Times = dict[str, dict[str, Spec]]

NATIVE, NODE, TORCH, ORT = "wgk native", "wgk in Node", "PyTorch CUDA", "ONNX Runtime WebGPU"
COLOURS = {NATIVE: "#2f6fed", NODE: "#17a589"}


class Ratio(NamedTuple):
    """The time of `over` divided by the time of `under`; None stands for wgk."""

    title: str
    clock: str
    over: str | None
    under: str | None

    def each(self, times: Times, ours: str, keys: list[str]) -> list[float]:
        over, under = times.get(self.over or ours, {}), times.get(self.under or ours, {})
        both = [key for key in keys if key in over and key in under]
        return [over[key][self.clock] / under[key][self.clock] for key in both]


RATIOS = [
    Ratio("GPU time over PyTorch CUDA's (lower is better)", "gpu_us", None, TORCH),
    Ratio("Times as fast as ONNX Runtime WebGPU, by the wall clock", "wall_us", ORT, None),
    Ratio("Times as fast as ONNX Runtime WebGPU, one call to a pass", "lone_us", ORT, None),
]


def markdown_table(rows: list[list[str]]) -> str:
    rows = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    escaped = ([re.sub(r"([|<>\\`*\[\]])", r"\\\1", cell) for cell in row] for row in rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in escaped)


def ratio_table(ratio: Ratio, times: Times, groups: dict[str, list[str]]) -> str:
    contenders = [ours for ours in COLOURS if ours in times]
    rows = [["work", "cases", *(f"{ours}: geometric mean (worst)" for ours in contenders)]]
    worst = max if ratio.over is None else min
    for group, keys in groups.items():
        lists = [ratio.each(times, ours, keys) for ours in contenders]
        cells = [
            f"{geometric_mean(each):.2f} ({worst(each):.2f})" if each else "" for each in lists
        ]
        if any(lists):
            rows.append([group, str(max(map(len, lists))), *cells])
    return f"### {ratio.title}\n\n{markdown_table(rows)}\n" if len(rows) > 1 else ""


def case_table(times: Times) -> str:
    columns = [
        (who, clock)
        for clock in ("gpu_us", "wall_us", "lone_us")
        for who, cases in times.items()
        if any(clock in case for case in cases.values())
    ]
    rows = [["case", *(f"{who}, {clock.removesuffix('_us')}" for who, clock in columns)]]
    for key in dict.fromkeys(key for cases in times.values() for key in cases):
        cells = (
            f"{times[who][key][clock]:.1f}" if key in times[who] else "" for who, clock in columns
        )
        rows.append([key, *cells])
    return f"### Microseconds for each call\n\n{markdown_table(rows)}"


def tables(card: str, times: Times, groups: dict[str, list[str]]) -> str:
    ratios = "".join(ratio_table(ratio, times, groups) for ratio in RATIOS)
    return f"## {escape(card)}\n\n{ratios}{case_table(times)}"


def label(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def panel(ratio: Ratio, times: Times, groups: dict[str, list[str]], left: int) -> list[str]:
    width, top, pitch, thickness = 290, 64, 38, 13
    bars = [
        (top + row * pitch + slot * (thickness + 2), colour, geometric_mean(each))
        for row, keys in enumerate(groups.values())
        for slot, (ours, colour) in enumerate(COLOURS.items())
        if (each := ratio.each(times, ours, keys))
    ]
    if not bars:
        return []
    # One long bar must not flatten the others: past the scale's end, it is drawn broken.
    scale = width / max(
        2.0, min(max(value for *_, value in bars), 3.0 if ratio.over is None else 12.0)
    )
    shapes = [label(left, 48, ratio.title, 'font-weight="600" font-size="12"')]
    for y, colour, value in bars:
        length = min(value * scale, width)
        box = f'x="{left}" y="{y}" width="{length:.1f}" height="{thickness}"'
        shapes.append(f'<rect {box} rx="2" fill="{colour}"/>')
        if length < value * scale:
            gap = f"M{left + width - 24} {y + thickness}l6 -{thickness}"
            shapes.append(f'<path d="{gap}" stroke="#fff" stroke-width="5"/>')
        shapes.append(
            label(left + max(length, scale) + 5, y + 11, f"{value:.2f}", 'font-size="12"')
        )
    level = f"M{left + scale:.1f} {top - 6}v{len(groups) * pitch}"
    return [*shapes, f'<path d="{level}" stroke="#1f2328" stroke-dasharray="3 3"/>']


def chart(card: str, times: Times, groups: dict[str, list[str]]) -> str:
    height = 96 + 38 * len(groups)
    shapes = [
        label(16, 24, f"{card}: geometric means. The dashed line is the peer.", 'font-weight="600"')
    ]
    shapes += [
        label(250, 82 + 38 * row, group, 'text-anchor="end"') for row, group in enumerate(groups)
    ]
    shapes += panel(RATIOS[0], times, groups, 262) + panel(RATIOS[1], times, groups, 622)
    for slot, (ours, colour) in enumerate(COLOURS.items()):
        if ours in times:
            shapes.append(label(262 + 120 * slot, height - 14, f"■ {ours}", f'fill="{colour}"'))
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1050 {height}" '
        'font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">'
    )
    return "\n".join(
        [head, '<rect width="100%" height="100%" rx="8" fill="#fff"/>', *shapes, "</svg>\n"]
    )
