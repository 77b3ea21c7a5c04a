"""Failures that are not bad input. Bad input raises `ValueError`."""

from collections.abc import Iterator
from contextlib import contextmanager


class SimulatorError(RuntimeError):
    """A simulator or another worker process could not start, failed or died."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into one line with the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(
            f'{error.name} is not installed: run pip install ".[{extra}]" in the fair-envs folder'
        ) from None
