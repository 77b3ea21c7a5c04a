"""What every SUMO worker shares. Only workers import this, and it keeps Numba out so that they start quickly."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

try:
    import libsumo
except ImportError as error:
    raise RuntimeError(
        f"libsumo cannot be imported ({error}). It needs the system's OpenGL, X11 and atomic libraries, even without "
        "a display. On Debian or Ubuntu: apt-get install libgl1 libx11-6 libxext6 libxrender1 libatomic1"
    ) from None


class Session:
    """One simulation, with SUMO's messages kept in a file."""

    def __init__(self) -> None:
        self.log = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        os.dup2(self.log.fileno(), 1)
        os.dup2(self.log.fileno(), 2)

    def printed(self) -> str:
        """What SUMO has printed since the last call."""
        if not os.lseek(2, 0, os.SEEK_END):
            return ""
        self.log.seek(0)
        text = self.log.read()
        self.log.truncate(0)
        return text

    @contextmanager
    def explained(self) -> Iterator[None]:
        """SUMO prints the cause of a failure, and raises something vaguer."""
        try:
            yield
        except (libsumo.TraCIException, libsumo.FatalTraCIError) as error:
            printed = re.search(r"Error: (.*(?:\n .*)*)", self.printed())
            raise ValueError("SUMO: " + " ".join((printed[1] if printed else str(error)).split())) from None

    def load(self, arguments: Sequence[str], seed: int) -> None:
        with self.explained():
            libsumo.load([*arguments, "--seed", str(seed)])


def running_program(signal: str) -> Any:
    running = libsumo.trafficlight.getProgram(signal)
    return next(logic for logic in libsumo.trafficlight.getAllProgramLogics(signal) if logic.programID == running)
