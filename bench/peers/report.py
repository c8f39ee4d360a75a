"""Usage: report.py [--check]

Writes the tables of docs/speed.md, and the chart, from the times in bench/results.
With --check it writes nothing, and fails if they are out of date.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable
from statistics import geometric_mean
from typing import Any

from chart import chart
from results import CUDNN, FALLBACK, FIRST_RUN, FOLDER, MODELS, NODE, ORT, TORCH, WGK, Cases

DOCS = FOLDER.parents[1] / "docs"

Case = dict[str, Any]
Rows = list[list[str]]
Ratio = Callable[[Case], float]


def over_torch(case: Case) -> float:
    return float(case[WGK]["gpu"] / case[TORCH]["gpu"])


def over_fallback(case: Case) -> float:
    return float(case[WGK]["gpu"] / case[FALLBACK]["gpu"])


def speed_beside_ort(case: Case) -> float:
    return float(min(case[ORT].values()) / case[WGK]["wall"])


def ratios(ratio: Ratio, peer: str, cases: list[Case]) -> list[float]:
    return [ratio(case) for case in cases if case.get(peer)]


def groups_of(cases: Cases) -> dict[str, list[Case]]:
    """By operator, and for matrix multiplications by dtype too."""
    groups: dict[str, list[Case]] = {}
    for key, case in cases.items():
        op = key.split("/")[0]
        title = f"{op}, {case['dtype']}" if re.search("MatMul|Gemm", op) else op
        groups.setdefault(title, []).append(case)
    return {**dict(sorted(groups.items())), "all": list(cases.values())}


def mean_and(worst: Callable[[list[float]], float], each: list[float]) -> str:
    return f"{geometric_mean(each):.2f} ({worst(each):.2f})" if each else ""


def operator_rows(cases: Cases) -> Rows:
    head = ["times as fast as ORT", "time over PyTorch's", "time over wgpu-native's"]
    return [["operator", "cases", *head]] + [
        [
            title,
            str(len(group)),
            mean_and(min, ratios(speed_beside_ort, ORT, group)),
            mean_and(max, ratios(over_torch, TORCH, group)),
            mean_and(max, ratios(over_fallback, FALLBACK, group)),
        ]
        for title, group in groups_of(cases).items()
    ]


def lagging_rows(cases: Cases) -> Rows:
    """The means of all the cases, and each that is slower than ORT or far slower than PyTorch."""

    def cells(group: list[Case]) -> list[str]:
        both = (ratios(speed_beside_ort, ORT, group), ratios(over_torch, TORCH, group))
        return [f"{geometric_mean(each):.2f}" if each else "" for each in both]

    def lags(case: Case) -> bool:
        behind_ort = ORT in case and speed_beside_ort(case) < 1
        return behind_ort or (TORCH in case and over_torch(case) > 4)

    every = list(cases.values())
    counts = [str(sum(peer in case for case in every)) for peer in (ORT, TORCH)]
    return [
        ["", "wgk, µs", "times as fast as ORT", "time over PyTorch's"],
        [f"of the {len(every)} cases, the peer runs", "", *counts],
        ["geometric mean", "", *cells(every)],
        *(
            [key, f"{case[WGK]['gpu']:.1f}", *cells([case])]
            for key, case in sorted(cases.items())
            if lags(case)
        ),
    ]


def matmul_rows(cases: Cases) -> Rows:
    rows = [["dtype", "M, K, N", "wgk", "TFLOP/s", "on wgpu-native", "ORT", "PyTorch"]]
    for key, case in cases.items():
        if found := re.search(r"/matmul-\w+-(\d+)x(\d+)x(\d+)$", key):
            m, k, n = map(int, found.groups())
            ours, *others = (
                f"{min(case[who].values()):.1f}" if case.get(who) else ""
                for who in (WGK, FALLBACK, ORT, TORCH)
            )
            rate = 2e-6 * m * k * n / case[WGK]["gpu"]
            rows.append([case["dtype"], f"{m}, {k}, {n}", ours, f"{rate:.1f}", *others])
    return rows


def quantized_rows(cases: list[Case]) -> Rows:
    rows = [["case", "µs", "share of the copy peak"]]
    for case in cases:
        rows.append([case["name"], f"{case['gpu_us']:.1f}", f"{case['share']['fraction']:.0%}"])
    return rows


def model_rows(cases: Cases, dtype: str) -> Rows:
    def best(case: Case, who: str) -> float:
        return float(min(case[who].values()))

    def wall_over_torch(case: Case) -> float:
        return best(case, WGK) / best(case, TORCH)

    def cells(group: list[Case]) -> list[str]:
        both = (ratios(speed_beside_ort, ORT, group), ratios(wall_over_torch, TORCH, group))
        return [f"{geometric_mean(each):.2f}" if each else "" for each in both]

    timed = {
        title: case
        for model, title in MODELS.items()
        if WGK in (case := cases.get(f"{model}-{dtype}", {}))
    }
    heads = {WGK: "wgk", FALLBACK: "on wgpu-native", NODE: "in Node", ORT: "ORT", TORCH: "PyTorch"}
    heads[FIRST_RUN] = "first run"
    columns = [who for who in heads if any(who in case for case in timed.values())]
    rows = [[f"{dtype}, ms", *map(heads.__getitem__, columns)]]
    rows[0] += ["times as fast as ORT", "time over PyTorch's"]
    for title, case in timed.items():
        times = (
            f"{best(case, who) / 1000:.{0 if who == FIRST_RUN else 2}f}" if who in case else ""
            for who in columns
        )
        rows.append([title, *times, *cells([case])])
    return [*rows, ["geometric mean", *[""] * len(columns), *cells(list(timed.values()))]]


def int8_rows(cases: Cases) -> Rows:
    rows = [["batch, tokens", "float32, ms", "int8, ms", "int8 over float32", "int8 in ORT, ms"]]
    for size, case in cases.items():
        real, whole = (case[WGK][dtype] / 1000 for dtype in ("float32", "int8"))
        peer = f"{case[ORT]['int8'] / 1000:.0f}" if ORT in case else ""
        rows.append(
            [size.replace("x", ", "), f"{real:.2f}", f"{whole:.2f}", f"{whole / real:.2f}", peer]
        )
    return rows


def generation_rows(cases: Cases) -> Rows:
    figures = {
        "prompt": "prompt",
        "new": "new tokens",
        "new after a long prompt": "after 4,000",
        "seconds to the first token": "first token, s",
        "MB of weights and cache": "weights and cache, MB",
        "MB at the peak": "peak, MB",
    }
    return [["", *figures.values()]] + [
        [f"{model}, {who}", *(f"{rates[key]:,}" if key in rates else "" for key in figures)]
        for model, case in cases.items()
        for who, rates in case.items()
    ]


def attention_rows(cases: Cases) -> Rows:
    kinds = {
        "attention on a prompt": r"Attention/(?!chunk|token)",
        "8 or 16 queries on a long cache": r"Attention/chunk",
        "one query": r"Attention/token",
        "MatMul with 2 to 64 rows": r"MatMul/rows",
    }
    dtypes = ("float32", "float16")

    def cell(pattern: str, dtype: str) -> str:
        kind = [case for key, case in cases.items() if re.match(pattern, key)]
        return mean_and(max, [over_torch(case) for case in kind if case["dtype"] == dtype])

    return [["time over PyTorch's", *dtypes]] + [
        [title, *(cell(pattern, dtype) for dtype in dtypes)] for title, pattern in kinds.items()
    ]


def voice_rows(times: Cases) -> Rows:
    rows = [["", "the same sentence, ms", "changing sentences, ms", "first run, s"]]
    for who, each in times.items():
        keys = ("same_sentence_ms", "varied_sentences_ms", "first_run_s")
        rows.append([who, *(f"{each[key]:.1f}" for key in keys)])
    return rows


def convolution_rows(cases: Cases) -> Rows:
    def cell(group: list[Case], dtype: str) -> str:
        of_dtype = [case for case in group if case["dtype"] == dtype]
        each = [case[WGK]["gpu"] / min(case[CUDNN].values()) for case in of_dtype]
        return f"{geometric_mean(each):.2f} ({max(each):.2f})"

    groups: dict[str, list[Case]] = {}
    for case in cases.values():
        groups.setdefault(case["network"], []).append(case)
    return [["time over cuDNN's", "layers", "float32", "float16"]] + [
        [title, str(len(group) // 2), cell(group, "float32"), cell(group, "float16")]
        for title, group in {**groups, "all": list(cases.values())}.items()
    ]


def sweep_rows(cases: Cases) -> Rows:
    kinds: dict[str, list[Case]] = {}
    for key, case in cases.items():
        kinds.setdefault(re.split("[/:]", key)[1], []).append(case)

    def worst(group: list[Case], dtype: str) -> str:
        return f"{max(over_torch(case) for case in group if case['dtype'] == dtype):.2f}"

    return [["kind", "cases", "float32", "float16"]] + [
        [kind, str(len(group)), worst(group, "float32"), worst(group, "float16")]
        for kind, group in sorted(kinds.items())
    ]


def host_cost_rows(times: Case) -> Rows:
    rows = [["µs of the host's time", "the same sizes", "for each launch", "new sizes", "ratio"]]
    for way in ("with WebGPU", "wgk alone"):
        same, new = times[way]["repeated"], times[way]["growing"]
        each = same / times["launches"]
        rows.append([way, f"{same:.0f}", f"{each:.2f}", f"{new:.0f}", f"{new / same:.2f}"])
    return rows


def markdown(rows: Rows) -> str:
    rule = ["---", *["---:"] * (len(rows[0]) - 1)]
    lines = [rows[0], rule, *rows[1:]]
    escaped = ([re.sub(r"([|<>\\`*\[\]])", r"\\\1", cell) for cell in row] for row in lines)
    return "".join(f"| {' | '.join(row)} |\n" for row in escaped)


def chart_of(operators: Case) -> str:
    groups = groups_of(operators["cases"])

    def means(ratio: Ratio, peer: str) -> list[float | None]:
        lists = (ratios(ratio, peer, group) for group in groups.values())
        return [geometric_mean(each) if each else None for each in lists]

    panels = {
        f"GPU time over {TORCH}'s (lower is better)": means(over_torch, TORCH),
        f"Times as fast as {ORT} (higher is better)": means(speed_beside_ort, ORT),
    }
    return chart(operators["device"], list(groups), panels)


def read(name: str) -> Any:
    return json.loads((FOLDER / f"{name}.json").read_bytes())


def main() -> None:
    operators = read("operators")
    tables = {
        "operators": operator_rows(operators["cases"]),
        "other_operators": lagging_rows(read("other_operators")["cases"]),
        "matmul": matmul_rows(operators["cases"]),
        "convolutions": convolution_rows(read("convolutions")["cases"]),
        "quantized": quantized_rows(read("quantized")["cases"]),
        "models_float32": model_rows(read("models")["cases"], "float32"),
        "models_float16": model_rows(read("models")["cases"], "float16"),
        "int8": int8_rows(read("int8")["cases"]),
        "generation": generation_rows(read("generation")["cases"]),
        "attention": attention_rows(read("attention")["cases"]),
        "voice": voice_rows(read("voice")["times"]),
        "sweep": sweep_rows(read("sweep")["cases"]),
        "host_cost": host_cost_rows(read("decoder_host_cost")),
    }
    page = re.sub(
        r"(<!-- table: (\w+) -->\n)(\|.*\n)*",
        lambda found: found[1] + markdown(tables[found[2]]),
        (DOCS / "speed.md").read_text(encoding="utf-8"),
    )
    for name, contents in {"speed.md": page, "images/speed.svg": chart_of(operators)}.items():
        if sys.argv[1:] != ["--check"]:
            (DOCS / name).write_text(contents, encoding="utf-8")
        elif (DOCS / name).read_text(encoding="utf-8") != contents:
            sys.exit(f"docs/{name} differs from bench/results; run bench/peers/report.py")


if __name__ == "__main__":
    main()
