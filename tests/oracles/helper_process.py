"""Runs oracles in a warm subprocess, because on bad input they abort, segfault or hang."""

import atexit
import subprocess
import sys
import tempfile
from functools import cache
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

_TIMEOUT_SECONDS = 120


class OracleFailed(Exception):
    """The oracle rejected the program, or died on it."""


def serve(descriptor):
    connection = Connection(descriptor)
    while True:
        try:
            function, arguments = connection.recv()
        except EOFError:
            return
        try:
            connection.send((function(*arguments), None))
        except Exception as error:
            connection.send((None, f"{type(error).__name__}: {error}"))


class _Helper:
    process = None

    def start(self):
        self.log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by stop)
        self.connection, theirs = Pipe()
        self.process = subprocess.Popen(
            [sys.executable, "-u", "-c", f"from tests.oracles.helper_process import serve; serve({theirs.fileno()})"],
            cwd=Path(__file__).parents[2],
            pass_fds=[theirs.fileno()],
            stdout=self.log,
            stderr=self.log,
        )
        theirs.close()

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.connection.close()
            self.log.close()
            self.process = None

    def call(self, function, *arguments):
        if not self.process:
            self.start()
        try:
            self.connection.send((function, arguments))
            if not self.connection.poll(_TIMEOUT_SECONDS):
                raise TimeoutError("it did not answer")
            result, error = self.connection.recv()
        except (EOFError, OSError) as death:
            self.log.seek(0)
            said = self.log.read().decode(errors="replace")[-2000:]
            self.stop()
            raise OracleFailed(f"the oracle died: {said or repr(death)}") from None
        if error:
            raise OracleFailed(error)
        return result


_helper = _Helper()
atexit.register(_helper.stop)
call_in_helper = _helper.call


@cache
def mlir_context():
    """For use inside the helper, or a benchmark: a context that reads every dialect."""
    from torch_mlir import ir
    from torch_mlir._mlir_libs import _stablehlo
    from torch_mlir.dialects import torch
    from torch_mlir.passmanager import PassManager

    _stablehlo.register_stablehlo_passes()
    context = ir.Context()
    context.enable_multithreading(False)
    torch.register_dialect(context)
    _stablehlo.register_dialect(context)
    loaders = "builtin.module(func.func(convert-torch-to-tmtensor,convert-torch-to-stablehlo))"
    PassManager.parse(loaders, context).run(ir.Module.parse("", context).operation)
    return context
