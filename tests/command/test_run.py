"""`wgk run` on .npy files as NumPy writes them."""

from pathlib import Path

import numpy as np
import pytest

X = np.arange(24).reshape(2, 3, 4)


def copy_through(wgk, status=0):
    options = ["--in", "x=x.npy", "--attr", "axis=0", "--out", "out", "--device=cpu"]
    return wgk("run", "Concat", *options, status=status)


def test_runs_one_operator_on_the_gpu(wgk):
    a, b = np.float32(X[0]), np.float32(X[1])
    np.save("a.npy", a)
    np.save("b.npy", b)
    attrs = ["--attr", "transB=1", "--attr", "alpha=0.5"]
    wgk("run", "Gemm", "--in", "B=b.npy", "--in", "A=a.npy", *attrs, "--out=out", "--device=gpu")
    np.testing.assert_array_equal(np.load("out/Y.npy"), a @ b.T / 2, strict=True)


@pytest.mark.parametrize("axes", ["0,2", "[0, 2]"])
def test_an_attribute_may_be_a_list(wgk, axes):
    np.save("x.npy", np.int32(X + 1))
    wgk("run", "ReduceProd", "--in=data=x.npy", f"--attr=axes={axes}", "--out=out", "--device=cpu")
    expected = np.prod(X + 1, (0, 2), np.int32, keepdims=True)
    np.testing.assert_array_equal(np.load("out/reduced.npy"), expected, strict=True)


@pytest.mark.parametrize("dtype", ["<f4", ">f2", ">f8", ">i8", "u1", "?"])
@pytest.mark.parametrize(("order", "version"), [("C", (1, 0)), ("F", (2, 0)), ("F", (3, 0))])
def test_reads_either_byte_order_and_fortran_order(wgk, dtype, order, version):
    array = X.astype(dtype, order)
    with Path("x.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version)
    copy_through(wgk)
    expected = array.astype(array.dtype.newbyteorder("<"))
    np.testing.assert_array_equal(np.load("out/concat_result.npy"), expected, strict=True)


def write_header(file, shape):
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)


REFUSED = {
    "its dtype is '<c16'": lambda file: np.save(file, X * 1j),
    "its dtype is '|O'": lambda file: np.save(file, X.astype(object)),
    "structured array": lambda file: np.save(file, np.zeros(2, "f4,i4")),
    ".npz archive": lambda file: np.savez(file, X),
    "not a .npy file": lambda file: np.savetxt(file, X[0]),
    "holds 0 bytes of data": lambda file: write_header(file, (2**30,)),
    "2147483647 elements": lambda file: write_header(file, (2**40, 2**40)),
    "rank 9": lambda file: write_header(file, (1,) * 9),
    "the limit is 4 GiB": lambda file: file.truncate(2**32 + 1),
}


@pytest.mark.parametrize("message", REFUSED)
def test_names_what_is_wrong_with_a_file_without_spending_on_it(wgk, message):
    with Path("x.npy").open("wb") as file:
        REFUSED[message](file)
    ran = copy_through(wgk, status=2)
    assert "x.npy: " in ran.err
    assert message in ran.err
    assert ran.cpu_seconds < 1
    assert ran.peak_bytes < 2**30


def test_an_index_out_of_range_leaves_the_earlier_output_as_it_was(wgk):
    np.save("data.npy", np.float32([1, 2, 3]))
    command = ["run", "GatherElements", "--in=data=data.npy", "--in=indices=i.npy", "--out=out"]
    np.save("i.npy", [-1])
    wgk(*command)
    np.save("i.npy", [3])
    assert "GatherElements: index 3 is out of range" in wgk(*command, status=2).err
    assert np.load("out/output.npy").tolist() == [3]
