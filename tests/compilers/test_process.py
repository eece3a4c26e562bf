"""The worker may crash, hang or be interrupted. The user's process may not."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import irviz
from irviz import limits
from irviz.compilers.wheel import process
from tests.corpus import CASES
from tests.programs import program

HANGS = CASES["ol-pad-wrap"]["program"]
SEGFAULTS = CASES["tl-i8-matmul"]["program"]
CONVERT = program("i1_convert")


def workers(parent=None):
    return [child for child in psutil.Process(parent).children() if "irviz.compilers.wheel.worker" in child.cmdline()]


def start_script(tmp_path, body):
    script = tmp_path / "script.py"
    script.write_text(f"import irviz\nHANGS, CONVERT = {HANGS!r}, {CONVERT!r}\n{body}")
    return subprocess.Popen([sys.executable, "-u", script], stdout=subprocess.PIPE, text=True, cwd=tmp_path)


def wait_until_busy(worker):
    idle = worker.cpu_times().user
    while worker.cpu_times().user < idle + 0.3:
        time.sleep(0.05)


def test_a_segfault_names_its_pass_and_keeps_the_stages_before():
    trace = irviz.lower(SEGFAULTS)
    assert (trace.failure.kind, trace.failure.pass_name) == ("crash", "convert-torch-to-linalg")
    assert "SIGSEGV" in trace.failure.message
    assert "torch.aten.mm" in trace.stages[-1].text
    assert irviz.lower(CONVERT).failure is None


def test_the_diagnostic_before_a_crash_is_kept():
    @irviz.pattern("stablehlo.convert")
    def last_words(op, rewriter):
        op.location.emit_error("about to fall")
        os.abort()

    failure = irviz.lower(CONVERT, passes=[last_words]).failure
    assert failure.kind == "crash"
    assert failure.message.startswith("about to fall")


def test_a_hang_is_stopped():
    trace = irviz.lower(HANGS, timeout=1)
    assert (trace.failure.kind, trace.failure.pass_name) == ("timeout", "torch-decompose-complex-ops")
    assert irviz.lower(CONVERT).failure is None
    assert len(workers()) == 1


def test_a_pass_that_hangs_while_it_prints_is_stopped():
    @irviz.pattern("stablehlo.convert")
    def chatter(op, rewriter):
        while True:
            print(end=".")
            time.sleep(0.001)

    assert irviz.lower(CONVERT, passes=[chatter], timeout=0.5).failure.kind == "timeout"


def test_a_pass_that_eats_memory_is_stopped(monkeypatch):
    @irviz.pattern("stablehlo.convert")
    def glutton(op, rewriter):
        hoard = [b"x" * 2**24 for _ in range(48)]
        time.sleep(len(hoard))

    monkeypatch.setattr(limits, "COMPILER_MEMORY_BYTES", 2**29)
    failure = irviz.lower(CONVERT, passes=[glutton], timeout=40).failure
    assert (failure.kind, failure.pass_name) == ("crash", "glutton")
    assert "memory limit of 0.5 GiB" in failure.message


def test_a_worker_that_died_while_idle_is_replaced():
    irviz.lower(CONVERT)
    (worker,) = workers()
    worker.kill()
    while worker.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.01)
    assert irviz.lower(CONVERT).failure is None


def test_an_interrupt_stops_the_worker_and_the_next_call_works(tmp_path):
    body = """
irviz.lower(CONVERT)
print("warm")
try:
    irviz.lower(HANGS, timeout=100)
except KeyboardInterrupt:
    print(irviz.lower(CONVERT).failure)
"""
    with start_script(
        tmp_path, "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + body
    ) as script:
        script.stdout.readline()
        (worker,) = workers(script.pid)
        wait_until_busy(worker)
        script.send_signal(signal.SIGINT)
        assert script.stdout.readline() == "None\n"
        assert not worker.is_running()


def test_a_hung_worker_does_not_outlive_a_killed_kernel(tmp_path):
    with start_script(tmp_path, "irviz.lower(CONVERT); print(); irviz.lower(HANGS, timeout=20)") as script:
        script.stdout.readline()
        (worker,) = workers(script.pid)
        wait_until_busy(worker)
        script.kill()
    deadline = time.monotonic() + 60
    while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_mlir_is_never_loaded_into_the_users_process(tmp_path):
    body = (
        "import sys; print(irviz.lower(CONVERT).check().outcome, 'torch_mlir' in sys.modules, 'numba' in sys.modules)"
    )
    with start_script(tmp_path, body) as script:
        assert script.stdout.read() == "agrees False False\n"


def test_threads_get_their_own_results_and_a_worker_outlives_the_thread_that_started_it():
    process.stop_worker()
    with ThreadPoolExecutor(4) as pool:
        texts = list(pool.map(lambda size: irviz.lower(CONVERT, shapes={"x": (size,)}).stages[-1].text, range(1, 13)))
    assert all(f"memref<{size}xi1>" in text for size, text in enumerate(texts, 1))
    before = workers()
    assert irviz.lower(CONVERT).failure is None
    assert workers() == before


@pytest.mark.skipif(sys.platform == "win32", reason="counts POSIX file descriptors")
def test_a_thousand_calls_leak_nothing():
    def held():
        me = psutil.Process()
        return len(workers()), me.num_fds(), me.memory_info().rss

    irviz.lower(CONVERT)
    first_worker = workers()
    _, files, memory = held()
    for size in range(1000):
        irviz.lower(CONVERT.replace("4x", f"{size}x"), passes="cse")
    irviz.lower(CONVERT)
    assert held()[:2] == (1, files)
    assert held()[2] < memory + 20 * 2**20
    assert workers() != first_worker  # what MLIR's context never frees went with it


def test_a_compiler_that_prints_without_end_is_stopped():
    @irviz.pattern("stablehlo.convert")
    def babbler(op, rewriter):
        while True:
            os.write(2, b"the same again\n" * 1000)

    failure = irviz.lower(CONVERT, passes=[babbler], timeout=60).failure
    assert failure.kind == "crash" and failure.message.endswith("64 MiB: the same again")
    assert irviz.lower(CONVERT).failure is None
