"""An object that lives in a forked copy of this process.

Unlike a `Worker`, it starts in milliseconds and has the program's own code and data, exactly as they are now.
"""

import gc
import os
import pickle
import random
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Any

import cloudpickle
import numpy as np

from fair_envs.support.cores import cores, limited_to
from fair_envs.support.errors import SimulatorError
from fair_envs.support.worker import WorkerTraceback

_WORTH_SECONDS = 0.3


def most_forks() -> int:
    """How many processes may share a job. macOS's libraries do not survive a fork, nor do another thread's locks."""
    return cores() if sys.platform == "linux" and threading.current_thread() is threading.main_thread() else 1


def in_chunks(function: Callable[[Sequence[Any]], list[Any]], items: Sequence[Any]) -> list[Any]:
    """`function(items)`, with a result for each. If the first item is slow, forks share the others."""
    if (count := min(most_forks(), len(items) - 1)) < 2:
        return function(items)
    start, first, rest = time.monotonic(), function(items[:1]), items[1:]
    if (time.monotonic() - start) * len(rest) < _WORTH_SECONDS:
        return first + function(rest)
    own, *others = (rest[len(rest) * n // count : len(rest) * (n + 1) // count] for n in range(count))
    served = {f"forked process {number}": partial(nullcontext, function) for number in range(1, count)}
    with forked(served, count) as forks:
        for fork, chunk in zip(forks, others, strict=True):
            fork.send("__call__", chunk)
        return first + function(own) + [result for fork in forks for result in fork.receive()]


@contextmanager
def forked(served: Mapping[str, Callable[[], AbstractContextManager]], processes: int) -> Iterator[list["Fork"]]:
    """A `Fork` for each label. Meanwhile the cores are divided among this many `processes`."""
    with limited_to(cores() // processes), ExitStack() as stack:
        yield [stack.enter_context(closing(Fork(*one, salt))) for salt, one in enumerate(served.items())]


class Fork:
    """Enters `opened()` in a child process, and calls the methods of what that gives. `salt` tells siblings apart."""

    def __init__(self, label: str, opened: Callable[[], AbstractContextManager], salt: int = 0) -> None:
        self.label, self._unread = label, 0
        self._connection, theirs = Pipe()
        _flush()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # A notebook has threads.
            self.pid = os.fork()
        if not self.pid:
            try:
                self._connection.close()
                _serve(opened, theirs, salt)
                _flush()
            finally:
                os._exit(0)
        theirs.close()

    def send(self, method: str, *arguments: Any) -> None:
        """Start a call without waiting."""
        with suppress(OSError):  # `receive` reports a death.
            self._connection.send((method, arguments))
        self._unread += 1

    def receive(self) -> Any:
        """The result of the latest call, or its error. Replies that nobody waited for are dropped."""
        while self._unread:
            try:
                error, trace, result = pickle.loads(self._connection.recv_bytes())
            except (EOFError, OSError):
                raise SimulatorError(f"{self.label} died, perhaps for lack of memory") from None
            self._unread -= 1
        if error:
            raise error from WorkerTraceback(f"in {self.label}\n{trace.rstrip()}")
        return result

    def dismiss(self) -> None:
        """Tell the child to close its object and end, without waiting."""
        with suppress(OSError), self._connection:
            self._connection.send(None)

    def close(self) -> None:
        """Wait for the child to end. One that is still at work is killed."""
        self.dismiss()
        with suppress(ChildProcessError, ProcessLookupError):  # The program may reap its children itself.
            if self._unread:
                os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)


def _serve(opened: Callable[[], AbstractContextManager], connection: Connection, salt: int) -> None:
    gc.freeze()  # A collection would copy the parent's pages, and finalise its garbage.
    for number in (signal.SIGINT, signal.SIGTERM):  # They belong to the parent, which may want to finish a step.
        signal.signal(number, lambda *_: None)
    np.random.seed([np.random.randint(2**32), salt])  # Or siblings would make the same draws.
    random.seed(np.random.randint(2**32))
    if "torch" in sys.modules:  # Its threads are not copied, and it would wait for them for ever.
        sys.modules["torch"].set_num_threads(1)
    with ExitStack() as stack:
        served = None
        for method, arguments in iter(connection.recv, None):
            try:
                served = served or stack.enter_context(opened())
                reply = cloudpickle.dumps((None, "", getattr(served, method)(*arguments)))
            except BaseException as error:
                reply = cloudpickle.dumps((_portable(error), traceback.format_exc(), None))
            connection.send_bytes(reply)


def _portable(error: BaseException) -> BaseException:
    try:
        return pickle.loads(cloudpickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")


def _flush() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
