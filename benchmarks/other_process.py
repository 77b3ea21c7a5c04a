"""Work that runs in another interpreter, such as a peer's with packages of its own, timed in turns with ours."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from timing import Work


@contextmanager
def served(python: str | Path, script: str, *arguments: object, **variables: str) -> Iterator[Work]:
    """The work that `script`, in this folder, hands to `serve`."""
    command = [str(python), str(Path(__file__).with_name(script)), *map(repr, arguments)]
    environment: Mapping[str, str] = {**os.environ, **variables}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment) as child:

        def work() -> float:
            print(file=child.stdin, flush=True)
            return float(child.stdout.readline())

        work()  # It has started and compiled.
        yield work


def serve(work: Callable[[], float]) -> None:
    for _ in sys.stdin:
        print(work(), flush=True)
