"""A record of the operations that torch runs, autograd's included. It rests on private parts of torch."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from baselines.kernels.translation import Call, calls_for

_MOST_BYTES = 2**27
"""A recording keeps every intermediate result. Past this size, dispatch is no longer what costs."""


@dataclass
class _Step:
    name: Any
    calls: list[Call]
    reads: list[int]
    writes: list[int]
    always: bool


def tensors_in(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple | dict) or hasattr(value, "__dataclass_fields__"):
        for part in value if isinstance(value, list | tuple) else getattr(value, "__dict__", value).values():
            yield from tensors_in(part)


def _memory(value: Any) -> list[int]:
    return [tensor.untyped_storage().data_ptr() for tensor in tensors_in(value)]


class Recording(TorchDispatchMode):
    def __init__(self, for_replay: bool = True) -> None:
        super().__init__()
        self.for_replay = for_replay
        """False where it only checks an earlier recording, and so needs no calls."""
        self.steps: list[_Step] = []
        self.kept: list[Any] = []
        """Every tensor stays alive, so that an address names one piece of memory."""
        self.made: set[int] = set()
        self.bytes = 0
        self.result: Any = None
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
        numbers = [repr(part) for part in (*arguments, *options.values()) if not any(True for _ in tensors_in(part))]
        if name.endswith("_like") or name.startswith("new_"):
            reads = []
        if not writes:  # Python has read a tensor's value, and may do anything with it.
            self.signature.append(object())
        elif operation._schema.is_mutable or not set(writes) <= set(reads):
            self.bytes += sum(part.nbytes for part in tensors_in(result))
            is_random = torch.Tag.nondeterministic_seeded in operation.tags
            calls = calls_for(operation, arguments, options, result) if self.for_replay else []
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

    def note(self, name: str, call: Call, reads: Any, writes: Any, keep: object) -> None:
        """Work on tensors' memory that torch does not see."""
        self.add(_Step(name, [call], _memory(reads), _memory(writes), True), (reads, writes, keep))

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


def check() -> None:
    """Raise unless a gradient can be recorded and replayed."""
    values = torch.zeros(2, device="cpu", requires_grad=True)
    with torch.enable_grad(), Recording() as recording:
        (recording.result,) = torch.autograd.grad((values * values).sum(), values)
    values.detach().fill_(3)
    for call in recording.calls():
        call()
    if recording.result.tolist() != [6, 6]:
        raise RuntimeError("a replay gave a wrong gradient")
