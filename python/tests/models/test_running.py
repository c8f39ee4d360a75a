"""One loaded model over many runs: changing sizes, chosen outputs, and whose memory is whose."""

import time

import numpy as np
import onnx
import pytest
from builder import Builder
from judge import agree, noise, parsed
from onnx import helper, numpy_helper

import wgk


def load(text, device):
    return wgk.Model(parsed(text).SerializeToString(), device)


def values(results):
    return {name: np.asarray(tensor).tolist() for name, tensor in results.items()}


def overwrite(tensor, device):
    model = load("g (float[] x) => (float[] y) { y = Neg(x) }", device)
    model.run({"x": np.full(tensor.shape, 99, np.float32)}, out={"y": tensor})
    assert (np.asarray(tensor) == -99).all()


def test_sizes_that_happened_to_agree_may_part(devices):
    """At first all sizes are 1, so that the Expand, the Slice and the Reshape change nothing."""
    model = parsed("""
        g (float[a, b] x, float[c, b] z) => (float[?, ?] y, float[?, ?] w)
            <int64[1] zero = {0}, int64[1] two = {2}, int64[2] column = {-1, 1}> {
            first = Slice(x, zero, two, zero)
            mean = ReduceMean(first, zero)
            shape = Shape(z)
            spread = Expand(mean, shape)
            y = Concat<axis = 0>(spread, x, z)
            w = Reshape(y, column)
        }""")
    sizes = [(1, 1, 1), (1, 1, 2), (3, 1, 3), (3, 4, 3), (2, 4, 0), (1, 1, 1), (5, 300, 9)]
    agree(devices, model, *({"x": noise(a, b), "z": noise(c, b) + 1} for a, b, c in sizes))


@pytest.mark.parametrize("last", [(1, 3), (3, 1)])
def test_layers_that_were_alike_are_checked_apart_once_their_sizes_differ(devices, last):
    """Neither Expand changes anything at first, and later only one of them does."""
    model = parsed("""
        g (float[1] x, float[1] z, float[a] p, float[b] q) => (float[?] y, float[?] w) {
            p_shape = Shape(p)
            q_shape = Shape(q)
            xs = Expand(x, p_shape)
            zs = Expand(z, q_shape)
            y = Softmax(xs)
            w = Softmax(zs)
        }""")
    ones = {"x": noise(1), "z": noise(1)}
    agree(devices, model, *({**ones, "p": noise(a), "q": noise(b)} for a, b in [(1, 1), last]))


def test_a_scale_that_follows_a_size_is_not_frozen(devices):
    model = parsed("""
        g (float[n, 4] x) => (float[n, n] y) {
            rows = Shape<end = 1>(x)
            count = Cast<to = 1>(rows)
            turned = Transpose(x)
            scores = MatMul(x, turned)
            y = Mul(scores, count)
        }""")
    agree(devices, model, *({"x": noise(n, 4)} for n in (2, 2, 3, 5, 2)))


def test_a_fused_call_gives_way_where_it_would_broadcast_otherwise(devices):
    model = parsed("""
        g (float[n, 4] x, float[4, m] w, float[k] bias) => (float[n, ?] y) {
            sums = MatMul(x, w)
            y = Add(sums, bias)
        }""")
    sizes = [(3, 3), (1, 3), (3, 1), (3, 3)]
    feeds = [{"x": noise(2, 4), "w": noise(4, m), "bias": noise(k)} for m, k in sizes]
    loaded = agree(devices, model, *feeds)
    assert [node.op for node in loaded.profile(feeds[0])] == ["FusedProduct"]


def test_an_error_names_its_node_and_leaves_the_model_usable(gpu):
    g = Builder()
    y = g.Neg(g.Add(g.input("a", ["n"]), g.input("b", ["m"])))
    model = wgk.Model(g.model(y=y).SerializeToString(), gpu)
    for _ in range(2):
        assert values(model.run({"a": np.float32([1, 2]), "b": np.float32([3])})) == {"y": [-4, -5]}
        with pytest.raises(wgk.Error, match=r"Add0: Add: shapes \[2\] and \[3\]"):
            model.run({"a": noise(2), "b": noise(3)})


def test_sizes_that_change_in_a_refused_run_are_planned_in_the_next(gpu):
    g = Builder()
    y = g.Tile(g.input("x", ["n"]), g.input("times", [1], np.int64))
    model = wgk.Model(g.model(y=y).SerializeToString(), gpu)

    def tiled(x, times):
        return values(model.run({"x": np.float32(x), "times": np.array([times])}))["y"]

    assert tiled([1, 2], 2) == [1, 2, 1, 2]
    assert tiled([1, 2, 3], 2) == [1, 2, 3, 1, 2, 3]
    with pytest.raises(wgk.Error, match="-1"):
        tiled([4], -1)
    assert tiled([4], 2) == [4, 4]


def test_a_table_of_positions_may_be_worked_out_in_float64(devices):
    model = parsed("""
        g (float[n, 2] x) => (float[n, 2] y)
            <double zero = {0}, double one = {1}, double[2] rates = {1, 123456.789}> {
            rows = Shape<end = 1>(x)
            count = Squeeze(rows)
            end = Cast<to = 11>(count)
            positions = Range(zero, end, one)
            angles = Einsum<equation = "i,j->ij">(positions, rates)
            sines = Sin(angles)
            table = Cast<to = 1>(sines)
            y = Add(x, table)
        }""")
    agree(devices, model, {"x": noise(3, 2)}, {"x": noise(2000, 2)})


def test_arithmetic_on_sizes_takes_float64_and_long_lists(devices):
    model = parsed("""
        g (float[n] x) => (float[?] y, int64[1] blocks)
            <int64 zero = {0}, int64 one = {1}, int64[1] last = {-1}, double size = {15.0}> {
            shape = Shape(x)
            real = Cast<to = 11>(shape)
            share = Div(real, size)
            square = Pow(share, share)
            whole = Ceil(share)
            blocks = Cast<to = 7>(whole)
            n = Squeeze(shape)
            places = Range(zero, n, one)
            top = Gather(places, last)
            y = ConstantOfShape(top)
        }""")
    agree(devices, model, *({"x": noise(n)} for n in (16, 3000, 45)))


ALIASES = """
    g (float[2] x) =>
        (float[2] folded, float[2, 1] weight, float[1, 2] same, float[2] y, float[2] twin)
        <float[2] w = {1, 2}, int64[1] axis = {1}, int64[1] front = {0}> {
        folded = Neg(w)
        weight = Unsqueeze(w, axis)
        same = Unsqueeze(x, front)
        y = Add(x, w)
        twin = Identity(y)
    }"""
ALIASED = {"folded": [-1, -2], "weight": [[1], [2]], "same": [[5, 7]], "y": [6, 9], "twin": [6, 9]}


@pytest.mark.parametrize("name", ALIASED)
def test_writing_into_an_output_changes_nothing_else(devices, name):
    for device in devices:
        model, x = load(ALIASES, device), device.upload(np.float32([5, 7]))
        results = model.run({"x": x})
        spoilt = results.pop(name)
        overwrite(spoilt, device)
        assert values(results) == {key: each for key, each in ALIASED.items() if key != name}
        assert values(model.run({"x": x})) == ALIASED


def test_a_large_weight_is_not_handed_out_either(gpu):
    g = Builder()
    weight = noise(40, 40)
    model = wgk.Model(g.model(y=g.Flatten(weight), t=g.Transpose(weight)).SerializeToString(), gpu)
    for _ in range(2):
        results = model.run({})
        assert values(results) == {"y": weight.tolist(), "t": weight.T.tolist()}
        for tensor in results.values():
            overwrite(tensor, gpu)


def test_outputs_go_into_the_callers_tensors(devices):
    for device in devices:
        model = load(ALIASES, device)
        out = {
            name: device.upload(np.zeros_like(each, np.float32)) for name, each in ALIASED.items()
        }
        results = model.run({"x": np.float32([5, 7])}, out=out)
        assert values(out) == ALIASED
        assert all(results[name] is out[name] for name in out)


def test_an_output_may_replace_an_input(devices):
    for device in devices:
        model, state = load(ALIASES, device), device.upload(np.float32([4, 5]))
        for before in ([4, 5], [5, 7]):
            assert values(model.run({"x": state}, out={"y": state}))["same"] == [before]
        assert np.asarray(state).tolist() == [6, 9]


def test_only_the_chosen_outputs_are_computed(gpu):
    model = load(
        "g (float[n] a, float[n] b) => (float[n] p, float[n] q) { p = Neg(a) q = Add(a, b) }", gpu
    )
    assert values(model.run({"a": np.float32([1])}, outputs=["p"])) == {"p": [-1]}
    assert list(model.run({"a": noise(2), "b": noise(2)}, outputs=["q", "p"])) == ["q", "p"]
    with pytest.raises(wgk.Error, match='input "b" is missing'):
        model.run({"a": noise(2)}, outputs=["q"])


def test_wrong_outputs_are_refused(gpu):
    model, inputs = load(ALIASES, gpu), {"x": noise(2)}
    two, three = gpu.upload(noise(2)), gpu.upload(noise(3))
    for options, words in [
        ({"outputs": ["z"]}, 'no output "z"; it gives folded, weight'),
        ({"outputs": []}, "outputs is empty"),
        (
            {"out": {"y": three}},
            r'output "y" is float32 \[2\], but the tensor for it is float32 \[3\]',
        ),
        ({"out": {"folded": three}}, r'output "folded" is float32 \[2\]'),
        ({"out": {"y": two, "twin": two}}, "share a buffer"),
        ({"out": {"y": two}, "outputs": ["twin"]}, "is not asked for"),
        ({"out": {"y": wgk.Device("cpu").upload(noise(2))}}, "not on the model's Device"),
    ]:
        with pytest.raises(wgk.Error, match=words):
            model.run(inputs, **options)


def test_an_initializer_that_is_an_input_may_be_replaced(devices):
    model = parsed(
        """g (float[n] x, float by, int64[2] shape) => (float[?, ?] y) {
            d = Div(x, by)
            y = Reshape(d, shape)
        }"""
    )
    for name, value in {"by": np.float32(2), "shape": np.array([2, -1])}.items():
        model.graph.initializer.append(numpy_helper.from_array(value, name))
    extras = [{}, {"by": np.array(5, np.float32)}, {"shape": np.array([-1, 1])}, {}]
    loaded = agree(devices, model, *({"x": noise(4), **extra} for extra in extras))
    assert [port.name for port in loaded.inputs] == ["x"]


def test_ports_name_their_free_sizes(gpu):
    model = parsed(
        "g (float[batch, 2, ?] x) => (float[batch, 2, ?] y) { low = Less(x, x) y = Neg(x) }"
    )
    model.graph.output.append(helper.make_empty_tensor_value_info("low"))
    loaded = wgk.Model(model.SerializeToString(), gpu)
    assert loaded.inputs == [("x", "float32", (-1, 2, -1))]
    assert loaded.inputs[0].size_names == loaded.outputs[0].size_names == ("batch", None, None)
    assert loaded.outputs[1] == ("low", "bool", None)
    assert loaded.run({"x": noise(1, 2, 3)})["low"].dtype == loaded.outputs[1].dtype


def wide_model(count):
    """As many inputs, and as many results that are all alive at once."""
    inputs = [
        helper.make_tensor_value_info(f"x{i}", onnx.TensorProto.FLOAT, [1]) for i in range(count)
    ]
    nodes = [helper.make_node("Softmax", [f"x{i}"], [f"r{i}"]) for i in range(count)]
    nodes.append(helper.make_node("Concat", [f"r{i}" for i in range(count)], ["y"], axis=0))
    graph = helper.make_graph(nodes, "wide", inputs, [helper.make_empty_tensor_value_info("y")])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])


def test_time_grows_in_step_with_inputs_and_live_results(gpu):
    x = gpu.upload(np.float32([3]))

    def seconds(count):
        file, inputs = wide_model(count).SerializeToString(), {f"x{i}": x for i in range(count)}
        start = time.thread_time()
        y = wgk.Model(file, gpu).run(inputs)["y"]
        spent = time.thread_time() - start
        assert np.asarray(y).tolist() == [1] * count
        return spent

    seconds(1000)  # Compiles the shaders.
    assert seconds(8000) < 8 * 3 * seconds(1000)
