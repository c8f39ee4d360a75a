"""wgk as a guest in a Python process. Each program has its own, and fails by its exit status."""

import os
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import wgk

# A shell's background job starts with SIGINT ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
gpu = wgk.Device("gpu")
small = gpu.upload(np.ones(4, np.float32))

def enqueue_slow_work(seconds=1):
    x = gpu.upload(np.eye(512, dtype=np.float32))
    (x @ x).numpy()
    start = time.monotonic()
    (x @ x).numpy()
    # More than one batch, so that some of it runs already.
    for _ in range(max(20, int(seconds / (time.monotonic() - start)))):
        y = x @ x
    return y
"""


def run(program, **variables):
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(program)],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == 0, done.stderr


@pytest.fixture
def slow_adapter(gpu):
    if "llvmpipe" not in gpu.name:
        pytest.skip("a real GPU ends its work before the queue is full")


def test_exit_while_daemon_threads_are_in_calls():
    run("""
        import onnx.parser
        forever = wgk.Model(onnx.parser.parse_model('''
            <ir_version: 8, opset_import: ["": 17]>
            forever (float[4] x) => (float[4] y) <bool yes = {1}> {
                y = Loop("", yes, x) <body = b (int64 i, bool c, float[4] a)
                                          => (bool d, float[4] z) {
                    d = Identity(c)
                    z = Identity(a) }> }'''), wgk.Device("cpu"))
        on_cpu = wgk.Device("cpu").upload(small)

        def repeat(work):
            while True:
                work()

        wgk.relu(small).numpy()
        for work in (
            lambda: wgk.relu(small).numpy(),
            lambda: wgk.relu(on_cpu).numpy(),
            lambda: wgk.graph(lambda x: time.sleep(0.001) or x + x)(on_cpu),
            lambda: forever.run({"x": np.ones(4, np.float32)}),
        ):
            threading.Thread(target=repeat, args=(work,), daemon=True).start()
        time.sleep(0.2)
    """)


@pytest.mark.usefixtures("slow_adapter")
@pytest.mark.parametrize("library", ["dawn", "wgpu-native"])
def test_ctrl_c_ends_a_wait(library):
    program = """
        y, heard = enqueue_slow_work(2), []
        start = time.monotonic()
        for wait in (y.numpy, gpu.wait):
            threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                wait()
            except KeyboardInterrupt:
                heard.append(time.monotonic())
        # Both came before the work's end, and a handler that raises nothing lets the read go on.
        signal.signal(signal.SIGINT, lambda *_: heard.append(time.monotonic()))
        threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
        assert (y.numpy() == np.eye(512)).all()
        assert len(heard) == 3 and time.monotonic() > heard[2] + 0.02, heard
        assert heard[0] - start < (time.monotonic() - start) / 3, "it waited for a whole batch"
    """
    run(program, WGK_WEBGPU_LIBRARY=library)


@pytest.mark.usefixtures("slow_adapter")
def test_python_runs_while_a_model_is_freed():
    run("""
        import onnx.parser
        model = wgk.Model(onnx.parser.parse_model('''
            <ir_version: 8, opset_import: ["": 17]>
            g (float[4] x) => (float[4] y) <float[4] w = {1, 2, 3, 4}> { y = Add(x, w) }'''), gpu)
        model.run({"x": small})
        models = [model]
        del model
        reader = threading.Thread(target=enqueue_slow_work(0.5).numpy)
        freer = threading.Thread(target=models.clear)
        reader.start()
        time.sleep(0.02)
        # Now this thread gets its turn back only if the other gives up the GIL, or ends.
        sys.setswitchinterval(100)
        freer.start()
        assert freer.is_alive() and reader.is_alive()
    """)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
def test_a_forked_child_gets_an_error():
    run("""
        on_cpu = wgk.Device("cpu").upload(small)
        wgk.relu(small).numpy()
        if os.fork() == 0:
            signal.alarm(30)
            for use in (small.numpy, lambda: -small, gpu.wait, wgk.Device):
                try:
                    use()
                    sys.exit("no error")
                except wgk.DeviceError as error:
                    assert "spawn" in str(error)
            assert on_cpu.sum().item() == 4
            sys.exit(0)
        assert os.wait()[1] == 0
        assert wgk.relu(small).tolist() == [1] * 4
    """)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_small_uploads_take_little_memory():
    run("""
        def resident_bytes():
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

        x, before = np.zeros(4, np.float32), resident_bytes()
        for _ in range(30_000):
            gpu.upload(x)
        assert resident_bytes() - before < 20e6
    """)
