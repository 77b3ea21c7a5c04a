"""Recording the operations that torch runs for a function, autograd's included, and replaying them in NumPy.

On small tensors, torch's dispatch costs ten times the arithmetic. A replay has no views, allocations or graph to
make, and skips what is constant or unused. It runs no Python of the function's, except what `in_numpy` marks.
"""

import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from baselines.kernels.translation import Call, calls_for

_CHECK_EVERY = 2000
_MOST_BYTES = 2**27
"""A recording keeps every intermediate result. Past this size, dispatch is no longer what costs."""


class _Current(threading.local):
    recording: "_Recording | None" = None
    doubts = 0


_current = _Current()


def in_numpy(function: Callable[..., Any], *tensors: Tensor) -> Tensor:
    """`function` of the tensors' arrays, as a float32 tensor without a gradient. A replay calls it again."""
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
        recording.add(_Step("watch", [lambda: function(array)], _memory(tensor), [], True), tensor)


def is_recording() -> bool:
    return _current.recording is not None


def note(call: Call, reads: Sequence[Tensor], writes: Sequence[Tensor], keep: object = None) -> None:
    """Tell a recording, if one is running, of work on tensors' memory that torch does not see."""
    if recording := _current.recording:
        recording.add(_Step("outside", [call], _memory(reads), _memory(writes), True), (reads, writes, keep))


@dataclass
class _Step:
    name: Any
    calls: list[Call]
    reads: list[int]
    writes: list[int]
    always: bool


def _tensors(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple | dict) or hasattr(value, "__dataclass_fields__"):
        for part in value if isinstance(value, list | tuple) else getattr(value, "__dict__", value).values():
            yield from _tensors(part)


def _memory(value: Any) -> list[int]:
    return [tensor.untyped_storage().data_ptr() for tensor in _tensors(value)]


class _Recording(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.steps: list[_Step] = []
        self.kept: list[Any] = []
        """Every tensor stays alive, so that an address names one piece of memory."""
        self.made: set[int] = set()
        self.bytes = 0
        self.signature: list[Any] = []
        """What must be the same every time: the operations, their numbers, and the memory that came from outside."""

    @property
    def is_too_large(self) -> bool:
        return self.bytes > _MOST_BYTES

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Or torch would import its compiler, which takes seconds.

    def __torch_dispatch__(self, operation: Any, _: Any, arguments: Any = (), options: Any = None) -> Any:
        options = options or {}
        result = operation(*arguments, **options)
        if self.is_too_large:
            return result
        name, reads, writes = operation.overloadpacket.__name__, _memory([arguments, options]), _memory(result)
        numbers = [repr(part) for part in (*arguments, *options.values()) if not any(True for _ in _tensors(part))]
        if name.endswith("_like") or name.startswith("new_"):
            reads = []
        if not writes:  # Python has read a tensor's value, and may do anything with it.
            self.signature.append(object())
        elif operation._schema.is_mutable or not set(writes) <= set(reads):
            self.bytes += sum(part.nbytes for part in _tensors(result))
            is_random = torch.Tag.nondeterministic_seeded in operation.tags
            calls = calls_for(operation, arguments, options, result)
            self.add(_Step((name, numbers), calls, reads, writes, is_random), (arguments, options, result))
        elif name != "detach":
            self.signature.append((name, numbers))
        return result

    def add(self, step: _Step, keep: Any) -> None:
        outside = [place for place in step.reads if place not in self.made]
        step.always |= any(place in outside for place in step.writes)
        self.signature.append((step.name, outside))
        self.made.update(place for place in step.writes if place not in outside)
        self.steps.append(step)
        self.kept.append(keep)

    def run(self, function: Callable[[Any], Any], argument: Any) -> Any:
        _current.recording = self
        try:
            with self:
                self.result = function(argument)
        finally:
            _current.recording = None
        return self.result

    def calls(self, watched: bool = True) -> list[Call]:
        writers = Counter(place for step in self.steps for place in step.writes)
        constant: set[int] = set()
        varying = []
        for step in self.steps:
            if (
                not step.always
                and constant.issuperset(step.reads)
                and all(writers[place] == 1 for place in step.writes)
            ):
                constant.update(step.writes)
            else:
                varying.append(step)
        needed = set(_memory(self.result))
        calls: list[Call] = []
        for step in reversed(varying):
            if (step.always or needed.intersection(step.writes)) and (watched or step.name != "watch"):
                needed.update(step.reads)
                calls[:0] = step.calls
        return calls


def repeats_itself(function: Callable[[], Any]) -> bool:
    """Whether two calls run the same operations, none of them random."""
    first, second = _Recording(), _Recording()
    for recording in (first, second):
        recording.run(lambda _: function(), None)
    return first.signature == second.signature and not any(
        step.always and step.name != "outside" for step in first.steps
    )


def distrust() -> None:
    """Have every recording checked before its next use, because outside code has run."""
    _current.doubts += 1


class Replayed:
    """`function(batch)`, from a recording once two have agreed. It returns the same tensors, refilled, every time.

    The function is recorded again now and then. If it then does anything else, it runs in torch from there on.
    """

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function, self.is_static = function, True
        self.shape: Any = None
        self.batch: Any = None

    def __call__(self, batch: Any) -> Any:
        if not self.is_static:
            return self.function(batch)
        if batch is not self.batch and not self._load(batch):
            return self._record(batch)
        self.count += 1
        if self.count % _CHECK_EVERY == 1 or self.doubts != _current.doubts:
            return self._check()
        for call in self.calls:
            call()
        return self.recording.result

    def _record(self, batch: Any) -> Any:
        self.batch, self.count, self.recording = batch, 0, _Recording()
        self.arrays = [tensor.numpy() for tensor in _tensors(batch)]
        result = self.recording.run(self.function, batch)
        if self.recording.is_too_large:
            self._give_up()
        return result

    def _check(self) -> Any:
        """The replay's own result is returned, so that when checks happen does not change a run's numbers."""
        again, self.doubts = _Recording(), _current.doubts
        result = again.run(self.function, self.batch)
        if again.signature == self.recording.signature:
            if self.count == 1:
                self.calls, self.unwatched = self.recording.calls(), self.recording.calls(watched=False)
            for call in self.unwatched:
                call()
            pairs = zip(_tensors(self.recording.result), _tensors(result), strict=True)
            if self.count > 1 or not any((a - b).float().norm() > 0.01 * b.float().norm() + 1e-4 for a, b in pairs):
                return self.recording.result
        self._give_up()
        warnings.warn(
            "the loss is not the same operations at every update, or its network is not, so it now runs in plain "
            "torch, more slowly: read changing numbers through baselines.in_numpy, or set static_loss = False",
            stacklevel=2,
        )
        return result

    def _give_up(self) -> None:
        self.is_static, self.recording, self.calls, self.unwatched = False, _Recording(), [], []

    def _load(self, batch: Any) -> bool:
        """Copy a batch into the recorded one, if it is of the same kind."""
        tensors = list(_tensors(batch))
        shape = [part.shape for part in tensors], [x for x in vars(batch).values() if not isinstance(x, Tensor | dict)]
        if shape != self.shape:
            self.shape = shape
            return False
        for array, tensor in zip(self.arrays, tensors, strict=True):
            np.copyto(array, tensor.numpy())
        return True
