"""An object that lives in a child process: a simulator, or a leaderboard job.

The child is a fresh interpreter, not a `multiprocessing` one. So it starts inside daemonic processes
and needs no `__main__` guard in the user's script.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import weakref
from pathlib import Path
from typing import Any

from fair_envs.support.errors import SimulatorError

_ONE_THREAD = dict.fromkeys(("FAIR_ENVS_CORES", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class WorkerTraceback(Exception):
    """The traceback of an error in a worker. It is the `__cause__` of the error that the parent raises."""


class Worker:
    """Builds the class `name` from the file `module` in a child process, and calls its methods there.

    The file is loaded by path, so a module that needs only the standard library starts at once.
    """

    def __init__(self, label: str, module: Path, name: str, *arguments: Any) -> None:
        self.label, self._owner = label, os.getpid()
        self.process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("serve.py")), str(self._owner)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_ONE_THREAD},
            start_new_session=True,  # Ctrl-C belongs to the parent, which may want to finish a step.
        )
        self._requests: Any = self.process.stdin
        self._replies: Any = self.process.stdout
        self.close = weakref.finalize(self, _stop, self.process, self._owner)
        self._unread = 0
        self.send("", sys.path, str(module), name, arguments)

    @property
    def owned(self) -> bool:
        """False in a forked copy of the process that started the worker. There it can only be closed."""
        return os.getpid() == self._owner

    def send(self, method: str, *arguments: Any) -> None:
        """Start a call without waiting, so that several workers run at once."""
        self._refuse_if_forked()
        try:
            self._requests.write(pickle.dumps((method, arguments)))
            self._requests.flush()
        except (OSError, ValueError):
            raise self._death() from None
        self._unread += 1

    def receive(self) -> Any:
        """The result of the latest call. Replies that nobody waited for are dropped."""
        self._refuse_if_forked()
        while True:
            try:
                failure, result = pickle.load(self._replies)
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                raise self._death() from None
            self._unread -= 1
            if failure:
                self.close()
                message, trace = result
                error = ValueError(message) if failure == "input" else SimulatorError(f"{self.label}: {message}")
                raise error from WorkerTraceback(f"in {self.label}\n{trace.rstrip()}")
            if not self._unread:
                return result

    def call(self, method: str, *arguments: Any) -> Any:
        self.send(method, *arguments)
        return self.receive()

    def _refuse_if_forked(self) -> None:
        if not self.owned:
            raise SimulatorError(
                f"{self.label} belongs to the process that this one was forked from: make the env after the fork"
            )

    def _death(self) -> SimulatorError:
        self.close()
        return SimulatorError(f"{self.label} died (exit code {self.process.returncode})")


def _stop(process: subprocess.Popen, owner: int) -> None:
    if os.getpid() != owner:  # A forked copy must not end its parent's worker.
        return
    process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout):
        with contextlib.suppress(OSError):
            pipe.close()  # type: ignore[union-attr]
