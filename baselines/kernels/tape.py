"""Recording the operations that torch runs for a function, autograd's included, and replaying them in NumPy.

On small tensors, torch's dispatch costs ten times the arithmetic. A replay has no views, allocations or graph to
make, and skips what is constant or unused. It runs no Python of the function's, except what `in_numpy` marks.
"""

import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from baselines import kernels

_CHECK_EVERY = 2000


class _Current(threading.local):
    recording: Any = None
    rechecks = 0


_current = _Current()


def in_numpy(function: Callable[..., Any], *tensors: Tensor) -> Tensor:
    """A float32 tensor without a gradient, from NumPy code that a replay calls again.

    Args:
        function: It takes the tensors' arrays, and returns an array or a number.
        *tensors: Its arguments, if any.
    """
    arrays = [tensor.numpy(force=True) for tensor in tensors]
    first = np.asarray(function(*arrays))
    result = first.mT.astype(np.float32, order="C").mT if first.ndim == 3 else first.astype(np.float32)
    tensor = torch.from_numpy(result)
    note(lambda: np.copyto(result, function(*arrays)), tensors, [tensor])
    return tensor if not tensors or tensors[0].is_cpu else tensor.to(tensors[0].device)


def watch(function: Callable[[np.ndarray], object], tensor: Tensor) -> None:
    """Hand `function` the tensor's array, now and at every replay."""
    array = tensor.numpy(force=True)
    function(array)
    if recording := _current.recording:
        recording.note("watch", lambda: function(array), tensor, [], None)


def is_recording() -> bool:
    return _current.recording is not None


def note(call: Callable[[], Any], reads: Sequence[Tensor], writes: Sequence[Tensor], keep: object = None) -> None:
    """Tell a recording, if one is running, of work on tensors' memory that torch does not see."""
    if recording := _current.recording:
        recording.note("outside", call, reads, writes, keep)


def recheck_recordings() -> None:
    """Have every recording checked before its next use, because outside code has run."""
    _current.rechecks += 1


class Replayed:
    """`function(batch)`, from a recording once two have agreed. It returns the same tensors, refilled, every time.

    The function is recorded again now and then. If it then does anything else, it runs in torch from there on.
    """

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function
        self.recorder: Any = kernels.recorder()
        self.is_static, self.count = bool(self.recorder), 0
        self.shape: Any = None
        self.batch: Any = None

    def __call__(self, batch: Any) -> Any:
        if not self.is_static:
            return self.function(batch)
        if batch is not self.batch and not self._load(batch):
            return self._record(batch)
        self.count += 1
        if self.count % _CHECK_EVERY == 1 or self.rechecks != _current.rechecks:
            return self._check()
        for call in self.calls:
            call()
        return self.recording.result

    def verify(self) -> None:
        """Check the recording now, if it has been replayed."""
        if self.is_static and self.count:
            self.count += 1
            self._check()

    def _recorded(self, for_replay: bool) -> Any:
        _current.recording = recording = self.recorder.Recording(for_replay)
        try:
            with recording:
                recording.result = self.function(self.batch)
        finally:
            _current.recording = None
        return recording

    def _record(self, batch: Any) -> Any:
        self.batch, self.count = batch, 0
        self.arrays = [tensor.numpy() for tensor in self.recorder.tensors_in(batch)]
        self.recording = recording = self._recorded(True)
        if recording.is_too_large:
            self._give_up()
        return recording.result

    def _check(self) -> Any:
        """The replay's own result is returned, so that when checks happen does not change a run's numbers."""
        again, self.rechecks = self._recorded(False), _current.rechecks
        if again.signature == self.recording.signature:
            if self.count == 1:
                self.calls, self.unwatched = self.recording.calls(), self.recording.calls(watched=False)
            for call in self.unwatched:
                call()
            pairs = zip(*(self.recorder.tensors_in(one.result) for one in (self.recording, again)), strict=True)
            if self.count > 1 or not any((a - b).float().norm() > 0.01 * b.float().norm() + 1e-4 for a, b in pairs):
                return self.recording.result
        self._give_up()
        warnings.warn(
            "the loss is not the same operations at every update, or its network is not, though static_loss promised "
            f"that. Up to {min(self.count - 1, _CHECK_EVERY):,} updates missed the change, and any others run in plain "
            "torch: read changing numbers through baselines.in_numpy, or remove static_loss",
            stacklevel=2,
        )
        return again.result

    def _give_up(self) -> None:
        self.is_static, self.recording, self.calls, self.unwatched = False, None, [], []

    def _load(self, batch: Any) -> bool:
        """Copy a batch into the recorded one, if it is of the same kind."""
        tensors = list(self.recorder.tensors_in(batch))
        shape = [part.shape for part in tensors], [x for x in vars(batch).values() if not isinstance(x, Tensor | dict)]
        if shape != self.shape:
            self.shape = shape
            return False
        for array, tensor in zip(self.arrays, tensors, strict=True):
            np.copyto(array, tensor.numpy())
        return True
