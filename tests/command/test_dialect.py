"""How upstream writes its cases, where that is not ONNX's way."""

import numpy as np
import pytest
from harness import copy_case, product_case, tensor, write_cases

NAN, INFINITY = "NaN", "Infinity"


def case(inputs, outputs, attrs=None, **keys):
    return {"inputs": inputs, "outputs": outputs, "attrs": attrs or {}, **keys}


def exact(shape, values, dtype="float32"):
    return tensor(shape, values, dtype, tolerance=1e-5)


def u32(shape, values):
    return tensor(shape, values, "uint32")


ROWS = tensor([3, 2], [1, 2, 3, 4, 5, 6])
SKIP = {"inputT": tensor([1, 2], [0, 5]), "skipT": tensor([1, 2], [1, 0])}
SKIP["gammaT"] = tensor([2], [1, 1])
STEPS = {"v_initial": tensor([2], [1, 0]), "step": tensor([2], [2, -1])}
SCANNED = {"initial_state": tensor([2], [10, 20]), "scan_input": ROWS}

# Each states its results, so that a misread tensor or attribute fails.
FORMS = {
    "SkipLayerNormalization": [
        case({**SKIP, "biasT": tensor([2], [9, 0])}, {"outputT": exact([1, 2], [1, -1])}),
        case(SKIP, {"outputT": exact([1, 2], [-1, 1]), "residualT": exact([1, 2], [1, 5])}),
        case(SKIP, {"outputT": exact([1, 2], [-1, 1]), "invStdT": exact([1, 1], [0.5])}),
    ],
    "Gemm": [
        case(
            {"bias": tensor([], [5]), "a": tensor([1, 1], [2]), "b": tensor([1, 1], [3])},
            {"y": exact([1, 1], [11])},
        )
    ],
    "Slice": [
        case(
            {"x": ROWS, "starts": u32([1], [0]), "ends": u32([1], [3]), "steps": u32([1], [2])},
            {"y": exact([2, 2], [1, 2, 5, 6])},
        )
    ],
    "ScatterND": [
        case(
            {"data": u32([2], [7, 8]), "indices": u32([1, 1], [1]), "updates": u32([1], [9])},
            {"output": u32([2], [7, 9])},
        )
    ],
    "TopK": [
        case(
            {"x": tensor([3], [4, 9, 6])},
            {"values": exact([2], [9, 6]), "indices": u32([2], [1, 2])},
            args={"k": 2},
        )
    ],
    "NonZero": [
        case({"x": tensor([3], [4, 0, 6])}, {"y": u32([1, 2], [0, 2])}),
        case({"x": tensor([9], dist="normal")}, {"y": tensor([1, 4], dtype="uint32")}),
    ],
    "Split": [
        case(
            {"input": ROWS},
            {"y0": exact([1, 2], [1, 2]), "y1": exact([2, 2], [3, 4, 5, 6])},
            {"axis": -2},
        )
    ],
    "Constant": [
        case({}, {"y": exact([2], [NAN, 2])}, {"value_floats": [NAN, 2]}),
        case({}, {"y": exact([], [INFINITY])}, {"value_float": INFINITY}),
        case(
            {},
            {"y": u32([2], [3, 1])},
            {"value": {"dtype": "uint32", "shape": [2], "values": [3, 1]}},
        ),
    ],
    "ConstantOfShape": [
        case({"input": u32([1], [2])}, {"y": exact([2], [NAN, NAN], "float16")}, {"value": NAN}),
        case({"input": u32([1], [1])}, {"y": u32([1], [2**32 - 1])}, {"value": 2**32 - 1}),
    ],
    "ai.onnx.If": [
        case(
            {"cond": cond, "then_value": tensor([2], [1, 2]), "else_value": tensor([2], [3, 4])},
            {"y": exact([1, 2], picked)},
        )
        for cond, picked in [(u32([1], [2]), [1, 2]), (tensor([], [0], "bool"), [3, 4])]
    ],
    "Loop": [
        case(
            {"m": u32([], [m]), "cond": u32([], [cond]), **STEPS},
            {"v_final": exact([2], final), "scan_output": exact([len(rows) // 2, 2], rows)},
        )
        for m, cond, final, rows in [
            (2, 1, [5, -2], [3, -1, 5, -2, 0, 0]),
            (9, 1, [3, -1], [3, -1]),
            (2, 0, [1, 0], [0, 0]),
            (2, 1, [1, 0], []),
        ]
    ],
    "Scan": [
        case(
            SCANNED,
            {"final_state": exact([2], [19, 32]), "scan_output": exact([3, 2], sums)},
            {"reverse": reverse},
        )
        for reverse, sums in [(0, [11, 22, 14, 26, 19, 32]), (1, [19, 32, 18, 30, 15, 26])]
    ],
    "SplitToSequence": [
        case(
            {"input": ROWS, "split": u32([], [2])},
            {"y0": exact([2, 2], [1, 2, 3, 4]), "y1": exact([1, 2], [5, 6])},
        ),
        case(
            {"input": ROWS},
            {"y0": exact([3], [1, 3, 5]), "y1": exact([3], [2, 4, 6])},
            {"axis": 1, "keepdims": 0},
        ),
    ],
}


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_upstreams_names_and_forms_give_onnxs_results(wgk, device):
    files = [write_cases(f"{op}.test.json", *cases) for op, cases in FORMS.items()]
    ran = wgk("test", *files, f"--device={device}")
    assert f"{sum(map(len, FORMS.values()))} passed" in ran.out
    assert "unknown" not in ran.err
    assert "taken as" not in ran.err


def test_the_flat_forms_are_listed(wgk):
    names = {op["name"] for op in wgk.report("ops")["ops"]}
    assert names >= {"If", "Loop", "Scan", "SplitToSequence"}
    assert "v_initial" in wgk("ops", "--op=ai.onnx.Loop").out


def test_fills_follow_the_documented_formulas(wgk):
    i = np.arange(500)
    waves = {"kind": "fillFloat32", "sinStep": 0.7, "cosStep": 0.11, "scale": 3, "offset": 1}
    angles = {"thetaStart": 0.5, "thetaStep": 0.25}
    holes = {"kind": "cycle", "values": [4], "nanStart": 1, "nanCount": 2}
    fills = [
        ({"data": waves}, (np.sin((i + 1) * 0.7) + 0.67 * np.cos((i + 3) * 0.11)) * 3 + 1),
        ({"data": {"kind": "cycle", "values": [4, 5, 6]}}, 4 + i % 3),
        ({"data": holes}, np.array([4, NAN, NAN] + [4] * 497, object)),
        ({"data": {"kind": "linspace", "start": 2, "end": -3}}, np.linspace(2, -3, 500)),
        ({"data": {"kind": "rotaryCos", **angles}}, np.cos(0.5 + i / 4)),
        ({"data": {"kind": "rotarySin", **angles}}, np.sin(0.5 + i / 4)),
        ({"data": {"kind": "negativeInfinity"}}, np.array(["-Infinity"] * 500)),
        ({"dist": "linearMod", "step": 7, "offset": 2, "mod": 31}, (i * 7 + 2) % 31),
        ({"dist": "empty"}, i * 0),
    ]
    cases = [
        copy_case(tensor([500], **keys), tensor([500], expected.tolist(), tolerance=1e-6))
        for keys, expected in fills
    ]
    assert "9 passed" in wgk("test", write_cases("Concat.test.json", *cases), "--device=cpu").out


def test_an_output_overrides_the_bounds_of_its_case_key_by_key(wgk):
    bounds = [
        ({"tolerance": 1}, {}, "pass"),
        ({"tolerance": 1}, {"tolerance": 0.5}, "fail"),
        ({"tolerance": 0.5}, {"relTolerance": 0.125}, "pass"),
    ]
    cases = [
        {**copy_case(tensor([1], [3]), tensor([1], [4], **own)), **shared}
        for shared, own, _ in bounds
    ]
    report = wgk.report("test", write_cases("Concat.test.json", *cases), "--device=cpu", status=1)
    assert [each["status"] for each in report["cases"]] == [row[-1] for row in bounds]


def test_a_guess_between_optional_tensors_is_announced(wgk):
    shifted = case({**SKIP, "shift": tensor([2], [3, 3])}, {"y": exact([1, 2], [2, 4])})
    file = write_cases("SkipLayerNormalization.test.json", shifted, shifted)
    warning = 'has no input "shift". Of beta, bias, it is taken as beta'
    assert wgk("test", file, "--device=cpu").err.count(warning) == 1


def test_an_unknown_key_gets_one_warning(wgk):
    misplaced = copy_case(tensor([1]), {**tensor([1]), "values": [5]})
    misspelt = {**misplaced, "ouputs": {}}
    file = write_cases("Concat.test.json", misplaced, misspelt, misspelt, fixtures={})
    err = wgk("test", file, "--device=cpu").err
    for words in ['"values" of an output', '"ouputs" of a case', '"fixtures" of']:
        assert err.count(words) == 1


def test_each_result_says_what_judged_it(wgk):
    y, spread = exact([1, 2], [-1, 1]), tensor([1, 1])
    outputs = [{"y": y}, {}, {"y": y, "invStdT": spread}]
    file = write_cases("SkipLayerNormalization.test.json", *(case(SKIP, each) for each in outputs))
    report = wgk.report("test", file, "--device=cpu")
    assert [each["judged_by"] for each in report["cases"]] == ["file", "reference", "both"]
    assert "judged by the reference" in wgk("test", file, "--device=cpu").out


def test_metrics_know_attributes_and_upstreams_functions(wgk):
    values = ["attrs.alpha * attrs.beta * pow2ceil(max(5, 1)) + min(ceilDiv(7, 2), 9)", 28]
    metrics = [{"type": "bandwidth", "value": value} for value in values]
    file = write_cases(
        "Gemm.bench.json", product_case(attrs={"alpha": 3}, bench={"metrics": metrics})
    )
    (timed,) = wgk.report("bench", file, "--device=cpu")["cases"]
    assert timed["metrics"][0] == timed["metrics"][1]
